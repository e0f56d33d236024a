import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { findCycle } from '../dist/src/plan/order.js';
import { PROJECT } from './support/scratch.js';

/** From the top. docs/architecture.md says what each is for. */
const LAYERS =
  'src/cli src/client worker workflows activities src/features src/work src/engine src/system src/model src/plan src/base'.split(
    ' ',
  );

const FILES = ['src', 'worker', 'workflows', 'activities'].flatMap((root) =>
  readdirSync(join(PROJECT, root), { recursive: true }).flatMap((name) =>
    name.endsWith('.ts') ? join(root, name) : [],
  ),
);

/** Every import, of values and types, static and lazy. */
const IMPORTS = FILES.flatMap((from) =>
  [...readFileSync(join(PROJECT, from), 'utf8').matchAll(/(?:from |import\()'([^']*)'/g)].map(([, name]) => ({
    from,
    to: name.startsWith('.') ? join(dirname(from), name).replace(/\.js$/, '.ts') : name,
  })),
);
const OWN_IMPORTS = IMPORTS.filter(({ to }) => FILES.includes(to));

const layerOf = (file) => LAYERS.findIndex((layer) => file.startsWith(`${layer}/`));
const importersOf = (pattern) => [...new Set(IMPORTS.filter(({ to }) => pattern.test(to)).map(({ from }) => from))];

test('every file is in a layer, and imports only from its own and those below it', () => {
  assert.ok(OWN_IMPORTS.length > 1000);
  assert.deepEqual(
    FILES.filter((file) => layerOf(file) < 0),
    [],
  );
  assert.deepEqual(
    OWN_IMPORTS.filter(({ from, to }) => layerOf(to) < layerOf(from)),
    [],
  );
});

test('no folders import each other in a circle, at any depth', () => {
  const uses = new Map();
  for (const { from, to } of OWN_IMPORTS) {
    const [user, used] = [from, to].map((file) => dirname(file).split('/'));
    const depth = user.findIndex((name, at) => name !== used[at]) + 1;
    if (depth === 0 || depth > used.length) continue;
    const id = user.slice(0, depth).join('/');
    uses.set(id, [...(uses.get(id) ?? []), used.slice(0, depth).join('/')]);
  }

  assert.equal(findCycle([...uses].map(([id, dependsOn]) => ({ id, dependsOn }))), null);
});

test('no feature imports another', () => {
  const featureOf = (file) => /^src\/features\/([^/]+)/.exec(file)?.[1];
  assert.ok(OWN_IMPORTS.some(({ from, to }) => featureOf(from) && featureOf(to)));
  assert.deepEqual(
    OWN_IMPORTS.filter(({ from, to }) => featureOf(from) && featureOf(to) && featureOf(from) !== featureOf(to)),
    [],
  );
});

test('an agent is reached only through the two seams, and a turn only through its defences', () => {
  for (const folder of ['codex', 'claude'].map((name) => `src/system/agents/${name}/`)) {
    assert.deepEqual(
      importersOf(new RegExp(`^${folder}`)).filter((file) => !file.startsWith(folder)),
      ['src/system/agents/index.ts'],
    );
  }
  assert.deepEqual(FILES.filter((file) => /\brunTurn\b/.test(readFileSync(join(PROJECT, file), 'utf8'))).sort(), [
    'src/engine/agent.ts',
    'src/engine/turn.ts',
  ]);
});

test('the model and the plan reader touch no file and no process', () => {
  assert.deepEqual(
    importersOf(/^node:(fs|child_process)|^src\/base\/files/).filter((file) => /^src\/(model|plan)\//.test(file)),
    [],
  );
});
