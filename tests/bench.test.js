// Nothing else runs the benchmarks, so a change to the product could break them unseen.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { floorFor } from '../bench/floor.js';
import { openLab } from './support/lab.js';
import { FIX, works } from './support/plays.js';

const BENCH = new URL('../bench/', import.meta.url);

test('what the benchmarks import from the project exists', async () => {
  const sources = readdirSync(BENCH).map((file) => readFileSync(new URL(file, BENCH), 'utf8'));
  const imports = [...sources.join('\n').matchAll(/^import \{([^}]+)\} from '(\.[^']+)'/gm)];
  assert.notEqual(imports.length, 0);
  for (const [, names, path] of imports) {
    const exported = await import(new URL(path, BENCH));
    for (const name of names.match(/\w+/g)) assert.ok(name in exported, `${path} has no ${name}`);
  }
});

test('the plain script that Improve is measured against commits the change', async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works(FIX) } });
  const run = await floorFor(lab, 'one', lab.plan(), 'node check.js');
  await run();
  assert.equal(lab.git('diff', '--name-only', 'trunk', 'floor-one'), 'src/double.js');
});
