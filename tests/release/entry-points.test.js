// Service units, and processes that outlive an upgrade in place, start these programs by their paths.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { folderFor, PROJECT } from '../support/scratch.js';

test('every program of a release is still at its path', () => {
  const programs = [
    'src/cli/improve.js',
    'src/cli/codex-improve.js',
    'src/client/index.js',
    'src/server/daemon.js',
    'worker/main.js',
  ];

  assert.deepEqual(
    programs.filter((path) => !existsSync(join(PROJECT, 'dist', path))),
    [],
  );
});

test('the job runner does what a released worker asks of it', async (t) => {
  const folder = folderFor(t);
  const job = {
    label: 'old',
    argv: ['cat'],
    cwd: folder,
    env: {},
    stdin: 'a hunter22',
    timeoutSeconds: 60,
    nice: 0,
    conceal: ['hunter22'],
  };

  await execa(process.execPath, [join(PROJECT, 'dist/src/process/runner.js'), folder], { input: JSON.stringify(job) });

  const read = (name) => readFileSync(join(folder, name), 'utf8');
  assert.deepEqual([read('stdout'), JSON.parse(read('exit.json')).exitCode], ['a [redacted]', 0]);
});
