// Runs the test files, or those named, against one shared Temporal server and worker.

import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { connect } from '../dist/src/client/index.js';
import { saveHistoriesIfAsked } from './support/histories.js';
import { cleanEnv, PROJECT, removeFolder, scratchFolder } from './support/scratch.js';

const flags = process.argv.slice(2).filter((word) => word.startsWith('-'));
const filters = process.argv.slice(2).filter((word) => !word.startsWith('-'));
const isWanted = (file) =>
  filters.length ? filters.some((filter) => file.includes(filter)) : !file.endsWith('.slow.test.js');
const wanted = readdirSync(join(PROJECT, 'tests'), { recursive: true })
  .map((name) => join('tests', name))
  .filter((file) => file.endsWith('.test.js') && isWanted(file));
if (!wanted.length) throw new Error(`No test file matches ${filters.join(' or ')}.`);

// Claude Code runs only where it is cut off. That takes a server in there too, so this script is run again inside.
const ISOLATE = join(PROJECT, 'tests/agents/isolate');
const apart = process.env.IMPROVE_TEST_ISOLATED ? [] : wanted.filter((file) => file.startsWith('tests/agents/'));
const canIsolate = apart.length > 0 && !(await execa(ISOLATE, ['true'], { reject: false })).failed;
const files = canIsolate ? wanted.filter((file) => !apart.includes(file)) : wanted;
const options = { cwd: PROJECT, reject: false };
const isolated =
  canIsolate && execa(ISOLATE, [process.execPath, process.argv[1], ...flags, ...apart], { ...options, all: true });

const home = scratchFolder();
const improve = connect({ env: { ...cleanEnv(), IMPROVE_HOME: home }, cwd: home, onNews: console.error });
// Ctrl-C reaches the test runner too, and the server must be stopped after it.
process.on('SIGINT', () => {});
try {
  if (files.length) process.exitCode = await runTests();
  await saveHistoriesIfAsked(home);
} finally {
  await improve.down({ force: true });
  removeFolder(home);
}
if (isolated) {
  const { all, failed } = await isolated;
  console.log(`\nCut off from the network:\n${all}`);
  if (failed) process.exitCode = 1;
}

async function runTests() {
  await improve.up();
  // Tests spend much of their time waiting for a server or a timer.
  const concurrency = `--test-concurrency=${availableParallelism() + 1}`;
  const args = ['--test', '--test-reporter=spec', concurrency, ...flags, ...files];
  const { exitCode } = await execa(process.execPath, args, {
    ...options,
    env: { IMPROVE_TEST_HOME: home },
    stdio: 'inherit',
  });
  return exitCode ?? 1;
}
