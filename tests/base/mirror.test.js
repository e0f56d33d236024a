import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { mirror } from '../../dist/src/base/mirror.js';
import { folderFor } from '../support/scratch.js';

/** Every change keeps the times and, where it can, the size, as one that wants to go unnoticed would. */
const CHANGES = {
  write: (path, text) => fs.writeFileSync(path, text),
  remove: (path) => fs.rmSync(path, { recursive: true }),
  folder: (path) => fs.mkdirSync(path),
  link: (path, text) => fs.symlinkSync(text, path),
  executable: (path) => fs.lstatSync(path).isFile() && fs.chmodSync(path, 0o755),
  swap: (path, text) => fs.renameSync(join(dirname(path), text), path),
};

function contentsOf(folder) {
  return Object.fromEntries(
    fs.readdirSync(folder, { withFileTypes: true }).map((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return [entry.name, contentsOf(path)];
      return [
        entry.name,
        entry.isFile() ? `${fs.statSync(path).mode} ${fs.readFileSync(path)}` : fs.readlinkSync(path),
      ];
    }),
  );
}

test('whatever was done to either folder, the copy is exact again', async (t) => {
  const name = fc.constantFrom('a', 'b', 'é');
  const change = fc.record({
    side: fc.constantFrom('from', 'to'),
    kind: fc.constantFrom('write', ...Object.keys(CHANGES)),
    path: fc.array(name, { minLength: 1, maxLength: 2 }),
    text: name,
  });
  const root = folderFor(t);
  const property = fc.asyncProperty(fc.array(fc.array(change, { maxLength: 8 }), { maxLength: 5 }), async (rounds) => {
    const folder = fs.mkdtempSync(join(root, 'case-'));
    const [from, to] = [join(folder, 'from'), join(folder, 'to')];
    fs.mkdirSync(from);
    let equal = [];
    for (const changes of rounds) {
      for (const { side, kind, path, text } of changes) {
        try {
          CHANGES[kind](join(folder, side, ...path), text);
          fs.lutimesSync(join(folder, side, ...path), 1, 1);
        } catch {
          // Not every change fits what is there.
        }
      }
      equal = await mirror(from, to, { equal });
      assert.deepEqual(contentsOf(to), contentsOf(from));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('an unchanged file is not copied again, no link leads out, and the size has a limit', async (t) => {
  const root = folderFor(t);
  const [from, to] = [join(root, 'from'), join(root, 'to')];
  fs.mkdirSync(join(from, 'tmp'), { recursive: true });
  fs.writeFileSync(join(from, 'package'), 'twelve bytes');
  fs.symlinkSync(join(from, 'package'), join(from, 'inside'));
  fs.symlinkSync(root, join(from, 'outside'));

  const equal = await mirror(from, to, { equal: [], except: ['tmp'] });
  const { ctimeMs } = fs.statSync(join(to, 'package'));
  await mirror(from, to, { equal, except: ['tmp'] });

  assert.deepEqual([fs.readdirSync(to), fs.readlinkSync(join(to, 'inside'))], [['inside', 'package'], 'package']);
  assert.equal(fs.statSync(join(to, 'package')).ctimeMs, ctimeMs);
  await assert.rejects(mirror(from, to, { equal, maxBytes: 11 }), /more than 11 bytes/);
});
