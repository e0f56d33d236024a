// Runs every test file, or those named, against one shared Temporal server and worker.

import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { connect } from '../dist/src/client/index.js';
import { saveHistoriesIfAsked } from './support/histories.js';
import { cleanEnv, PROJECT, removeFolder, scratchFolder } from './support/scratch.js';

const flags = process.argv.slice(2).filter((word) => word.startsWith('-'));
const filters = process.argv.slice(2).filter((word) => !word.startsWith('-'));
const files = readdirSync(join(PROJECT, 'tests'), { recursive: true })
  .map((name) => join('tests', name))
  .filter((file) => file.endsWith('.test.js') && (!filters.length || filters.some((filter) => file.includes(filter))));
if (!files.length) throw new Error(`No test file matches ${filters.join(' or ')}.`);

const home = scratchFolder();
const improve = connect({ env: { ...cleanEnv(), IMPROVE_HOME: home }, cwd: home, onNews: console.error });
// Ctrl-C reaches the test runner too, and the server must be stopped after it.
process.on('SIGINT', () => {});
try {
  await improve.up();
  // Tests spend much of their time waiting for a server or a timer.
  const concurrency = `--test-concurrency=${availableParallelism() + 1}`;
  const options = { cwd: PROJECT, env: { IMPROVE_TEST_HOME: home }, stdio: 'inherit', reject: false };
  const { exitCode } = await execa(
    process.execPath,
    ['--test', '--test-reporter=spec', concurrency, ...flags, ...files],
    options,
  );
  process.exitCode = exitCode ?? 1;
  await saveHistoriesIfAsked(home);
} finally {
  await improve.down({ force: true });
  removeFolder(home);
}
