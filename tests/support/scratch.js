import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** Not under /tmp: Codex keeps no home there, and its sandbox treats that folder specially. */
export function scratchFolder() {
  const parent = join(homedir(), '.cache', 'improve-tests');
  mkdirSync(parent, { recursive: true });
  return realpathSync(mkdtempSync(join(parent, 't-')));
}

export function removeFolder(path) {
  rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

/** This process's environment, with the project's own Codex and without the developer's settings. */
export function cleanEnv() {
  const isPersonal = (name) =>
    /^(CODEX_|TEMPORAL_|GIT_(?!SSL)|IMPROVE_(?!TEMPORAL_BIN)|NODE_TEST_|npm_|FORCE_COLOR)/.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isPersonal(name)));
  return { ...env, PATH: [join(PROJECT, 'node_modules/.bin'), env.PATH].join(delimiter), GIT_CONFIG_NOSYSTEM: '1' };
}

/** A scratch folder that goes when the test ends. */
export function folderFor(t) {
  const folder = scratchFolder();
  t.after(() => removeFolder(folder));
  return folder;
}
