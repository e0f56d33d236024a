import { dirname, join } from 'node:path';
import { isTurnedOff } from '../../base/environment.js';
import { entryAt, listFolder, realPathOrNull } from '../../base/files.js';
import { type Env, findProgram, isExecutable } from '../../base/programs.js';
import { remembering } from '../../base/remember.js';
import { runForOutput } from '../process/output.js';

export interface Bubblewrap {
  program: string;
  /** Whether a sandbox can be made inside one of its own. Ubuntu's AppArmor profile for it forbids that. */
  nests: boolean;
}

/** A network of its own, in which a sandbox can still be made. */
const OUTER = ['--unshare-user', '--unshare-net', '--dev-bind', '/', '/'];
const INNER = [...OUTER, '--unshare-pid', '--proc', '/proc', '/bin/sh', '-c', ':'];
const found = remembering<Bubblewrap | null>(600_000);

/** A `bwrap` that can make namespaces here: the system's, or else the one that Codex ships. */
export async function findBubblewrap(env: Env): Promise<Bubblewrap | null> {
  if (process.platform !== 'linux' || isTurnedOff(env.IMPROVE_NAMESPACES)) return null;
  const programs = [findProgram('bwrap', env) ?? [], shippedWithCodex(env)].flat();
  return found(programs, async () => {
    for (const program of programs) {
      const works = async (args: string[]): Promise<boolean> =>
        (await runForOutput(program, args, { env: {} })).exitCode === 0;
      if (await works([...OUTER, program, ...INNER])) return { program, nests: true };
      if (await works(INNER)) return { program, nests: false };
    }
    return null;
  });
}

/** The folders of Codex's own binary and its helpers. npm puts a script in front, and them in a second package. */
export function codexFolders(env: Env): string[] {
  const program = realPathOrNull(findProgram('codex', env) ?? '/nonexistent');
  if (!program) return [];
  const root = dirname(dirname(program));
  const name = `codex-${process.platform}-${process.arch}`;
  const packages = [root, join(root, '..', name), join(root, 'node_modules/@openai', name)];
  const vendored = packages.flatMap((folder) =>
    listFolder(join(folder, 'vendor')).map((target) => join(folder, 'vendor', target)),
  );
  return [root, ...vendored].filter((folder) =>
    ['codex-package.json', 'codex/codex'].some((file) => entryAt(join(folder, file))),
  );
}

function shippedWithCodex(env: Env): string[] {
  return codexFolders(env)
    .map((folder) => join(folder, 'codex-resources/bwrap'))
    .filter(isExecutable);
}
