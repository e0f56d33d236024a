import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { listFolder, makeFolder } from '../../dist/src/base/files.js';
import { findBubblewrap } from '../../dist/src/system/sandbox/bubblewrap.js';
import { ensureTemporal } from '../../dist/src/system/server/binary.js';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** Not under /tmp: Codex keeps no home there, and its sandbox treats that folder specially. */
export const SCRATCH = join(homedir(), '.cache', 'improve-tests');
const TEMPORAL = await ensureTemporal(process.env, console.error);

export const NPM_PROGRAMS = join(PROJECT, 'node_modules/.bin');
/** Tests skip the Node script that npm puts in front of Codex, which would be a tenth of their time. Benchmarks do not. */
const VENDOR = join(PROJECT, `node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`);
const CODEX_BINARY = listFolder(VENDOR).map((target) => join(VENDOR, target, 'bin'));

/** Outside their isolation, tests find a `claude` that is never the real one. */
const NO_CLAUDE = process.env.IMPROVE_TEST_ISOLATED ? [] : [join(PROJECT, 'tests/agents/absent')];

const HAS_NAMESPACES = !!(await findBubblewrap({ PATH: NPM_PROGRAMS + delimiter + process.env.PATH }));

export function scratchFolder() {
  return realpathSync(mkdtempSync(join(makeFolder(SCRATCH), 't-')));
}

export function removeFolder(path) {
  rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

/** Built from nothing, so that no key, sign-in or setting of the developer's reaches Codex, git or Improve. */
export function cleanEnv() {
  return {
    PATH: [...NO_CLAUDE, ...(process.env.NODE_TEST_CONTEXT ? CODEX_BINARY : []), NPM_PROGRAMS, process.env.PATH].join(
      delimiter,
    ),
    HOME: makeFolder(join(SCRATCH, 'user')),
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    IMPROVE_TEMPORAL_BIN: TEMPORAL,
    IMPROVE_KEEP_AWAKE: 'off',
    // Tests send Signals, as the owner's own tools would.
    ...(!HAS_NAMESPACES && { IMPROVE_TEMPORAL_OPEN: '1' }),
  };
}

/** A scratch folder that goes when the test ends. */
export function folderFor(t) {
  const folder = scratchFolder();
  t.after(() => removeFolder(folder));
  return folder;
}

/** The developer's own npm, with their registry and cache, and without what `npm test` has set for this project. */
export function npm(cwd, ...args) {
  const isForThisProject = (name) => /^npm_(?!config_(registry|cache|cafile)$)/i.test(name);
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isForThisProject(name)));
  const quick = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
  return execa('npm', args, { cwd, extendEnv: false, env: { ...inherited, ...quick } });
}
