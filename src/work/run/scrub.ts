import { homedir } from 'node:os';
import type { Env } from '../../base/programs.js';
import { mapStrings, safeData } from '../../base/safe-text.js';
import type { Home } from '../../system/store/home.js';
import type { RunRecord } from '../../system/store/records.js';

export interface LocalDetails {
  home: Home;
  repository: string;
  env: Env;
  /** Those whose secrets must not appear either. */
  records: RunRecord[];
}

/** A copy fit to leave this machine: in no string of it a secret, a local folder or a control character. */
export function scrub<T>(value: T, { home, repository, env, records }: LocalDetails): T {
  const sources = [
    { env, root: repository },
    ...records.map((record) => ({ env: record.environment() ?? {}, record })),
  ];
  const places: [RegExp, string][] = [
    [folder(home.path('worktrees'), '/[\\w-]+/[\\w-]+(?:\\.(?:clean|base|proof|old-tests|script))?'), '<worktree>'],
    ...Object.entries({
      [env.HOME || homedir()]: '~',
      [home.root]: '<improve-home>',
      [repository]: '<repository>',
    })
      .filter(([path]) => path.length > 1)
      .sort(([a], [b]) => b.length - a.length)
      .map(([path, name]): [RegExp, string] => [folder(path), name]),
  ];
  return mapStrings(safeData(value, ...sources), (text) =>
    places.reduce((result, [pattern, name]) => result.replace(pattern, name), text),
  );
}

/** In a patch each line of a private key starts with a sign, which can hide the block from `redact`. */
export function withoutKeyBlocks(patch: string): string {
  let inKey = false;
  const lines = patch.split('\n').map((line) => {
    if (/-----BEGIN [A-Z ]*PRIVATE KEY/.test(line)) inKey = true;
    if (line.includes('-----END ') || line.startsWith('diff --git ')) inKey = false;
    return inKey ? line.replace(/^([-+ ]\s*["']?)[A-Za-z0-9+/=]{16,}/, '$1[redacted]') : line;
  });
  return lines.join('\n');
}

/** Matches a folder at the start of a path, also as a file URL spells it. */
function folder(path: string, below = ''): RegExp {
  const spellings = [path, encodeURI(path)].map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return new RegExp(`(?<![\\w.>~])(?:${spellings.join('|')})${below}(?![\\w-])`, 'g');
}
