import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { readState } from '../../dist/src/system/server/state.js';
import { Home } from '../../dist/src/system/store/home.js';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { FIX, works } from '../support/plays.js';
import { npm, PROJECT } from '../support/scratch.js';

const SHIPPED =
  /^(dist\/.*(\.m?js|\.json|\.d\.m?ts|LICENSES)|(prompts|skills|examples\/demo)\/.*|LICENSE|(README|CHANGELOG).md|[\w.]+\.json)$/;

test('from a tarball, globally: the demo runs, and an upgrade mid-turn loses nothing', async (t) => {
  const slow = latch();
  const executor = () => slow.released.then(() => works(FIX));
  const lab = await openLab(t, { ownHome: true, roles: { executor } });
  const source = copyOfProject(lab, ['dist']);
  const prefix = join(lab.root, 'prefix');
  const bin = join(prefix, 'bin/improve');
  // Packing runs `prepare`, and the copy is built already.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
  writeFileSync(join(source, 'package.json'), JSON.stringify(manifest));
  const [{ filename, files, size }] = JSON.parse((await npm(source, 'pack', '--json')).stdout);

  await npm(lab.root, 'install', '--global', '--prefix', prefix, join(source, filename));

  assert.deepEqual(
    files.map(({ path }) => path).filter((path) => !SHIPPED.test(path)),
    [],
  );
  assert.ok(size < 2_000_000, `The tarball has ${size} bytes.`);
  for (const { path } of files) assertPortable(path, readFileSync(join(source, path), 'utf8'));
  lab.plan();
  const following = lab.cli(['execute', '001', '--json'], { bin });
  assertFields((await lab.cli(['demo', '--json'], { bin })).json, { outcome: 'APPROVE' });
  await eventually('the executor', () => lab.turns('executor').length);
  const before = readState(new Home(lab.env));

  // The copy becomes the next version, while the old command still follows the run.
  writeFileSync(join(source, 'dist/build.json'), JSON.stringify({ version: '99.0.0', digest: 'the-next' }));
  symlinkSync(join(prefix, 'lib/node_modules', manifest.name, 'node_modules'), join(source, 'node_modules'));
  const { stderr } = await lab.cli(['up'], { bin: join(source, manifest.bin.improve) });
  slow.release();

  assert.match(stderr, /Replacing the worker/);
  assertFields((await following).json, { outcome: 'APPROVE' });
  const after = readState(new Home(lab.env));
  assert.equal(after.digest, 'the-next');
  assert.notEqual(after.worker.pid, before.worker.pid);

  for (const args of [['up'], ['up', '--foreground'], ['execute', '001', '--again']]) {
    const { code, json } = await lab.cli([...args, '--json'], { bin });
    assert.match(json.error.message, /A newer Improve \(99\.0\.0\).*improve down/);
    assert.deepEqual([code, readState(new Home(lab.env)).worker.pid], [2, after.worker.pid]);
  }
  await lab.cli(['down'], { bin });
  assertFields(await lab.cli(['up'], { bin }), { code: 0 });
  assert.deepEqual(
    lab
      .turns()
      .map(({ role }) => role)
      .sort(),
    ['advisor', 'critic', 'executor'],
  );
});

test('from a git URL, locally: the demo, the command and the typed library work', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const source = copyOfProject(lab);
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'All'],
  ])
    lab.git('-C', source, ...args);
  const consumer = join(lab.root, 'consumer');
  lab.write(join(consumer, 'package.json'), '{ "type": "module" }');

  await npm(consumer, 'install', `git+${pathToFileURL(source)}`);

  const bin = join(consumer, 'node_modules/.bin/improve');
  const example = join(consumer, 'library.mjs');
  cpSync(join(PROJECT, 'examples/library.mjs'), example);
  lab.plan();
  lab.plan({ id: '002' });
  const [demo, executed, scripted, compiled] = await Promise.all([
    lab.cli(['demo', '--json'], { bin }),
    lab.cli(['execute', '001', '--json'], { bin }),
    lab.cli(['002'], { bin: example }),
    compile(lab, consumer),
  ]);

  for (const { json } of [demo, executed]) assertFields(json, { outcome: 'APPROVE' });
  assert.match(scripted.stdout, /^\+exports.double.*^Committed \w{40} on improve\/002-task-/ms);
  assertFields(compiled, { stdout: '', exitCode: 0 });
});

/** The files that a commit would hold now. npm never runs in the checkout, whose build other tests are using. */
function copyOfProject(lab, extra = []) {
  const copy = join(lab.root, 'source');
  const listed = lab.git('-C', PROJECT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const path of [...listed, ...extra].filter((name) => name && existsSync(join(PROJECT, name)))) {
    cpSync(join(PROJECT, path), join(copy, path), { recursive: true });
  }
  return copy;
}

function assertPortable(path, text) {
  const map = Buffer.from(/sourceMappingURL=data:.*base64,(.*)/.exec(text)?.[1] ?? '', 'base64').toString();
  assert.ok(!(text + map).includes(`${PROJECT}dist`), `${path} names the folder that it was built in.`);
  for (const source of map ? JSON.parse(map).sources : []) assert.match(source, /^\/durable-improve\/[^/]/);
}

/** The example, and a consumer that shows that the types are not `any`. The package's declarations are checked too. */
function compile(lab, cwd) {
  const consumer = `import { connect, type Outcome } from 'durable-improve';
    export const outcome: Outcome | null = (await connect().status('001')).outcome;
    // @ts-expect-error
    connect().execute({ lane: 'fastest' });
    // @ts-expect-error
    connect().move('001', 'merge');
    // @ts-expect-error
    (await connect().status('001')).branch;`;
  lab.write(join(cwd, 'consumer.ts'), consumer);
  const options = '--strict --noEmit --allowJs --checkJs --module nodenext --target es2022 --types node'.split(' ');
  return execa('tsc', [...options, 'consumer.ts', 'library.mjs'], { cwd, env: lab.env, reject: false });
}
