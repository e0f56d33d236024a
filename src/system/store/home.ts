import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, join, resolve } from 'node:path';
import {
  entryAt,
  isInside,
  listFolder,
  readIfPresent,
  readJsonIfWhole,
  realPathOrNull,
  writeAtomically,
  writeJson,
  writeOnce,
} from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import type { Env } from '../../base/programs.js';
import { slug } from '../../base/text/plain.js';

/** IMPROVE_HOME: one installation's database, records and worktrees. */
export class Home {
  readonly root: string;

  constructor(env: Env) {
    const root = resolve(env.IMPROVE_HOME || join(platformFolder(env, 'state'), 'improve'));
    this.root = realPathOrNull(root) ?? root;
  }

  /** Returns a test of whether the folder has been moved or removed since this call. */
  watchPlace(): () => boolean {
    const inode = (): number | undefined => entryAt(this.root)?.ino;
    const first = inode();
    return () => inode() !== first;
  }

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  /** Names this installation to Temporal. It is kept, since a laptop's host name changes with its network. */
  host(): string {
    const file = this.path('host');
    const stored = readIfPresent(file)?.toString();
    if (stored && /-[0-9a-f]{4}$/.test(stored)) return stored;
    // Open runs wait for a worker of the name that they started with.
    const inRecords = this.hostInRecords();
    if (inRecords && stored !== inRecords) writeAtomically(file, inRecords);
    else if (!stored)
      (stored === undefined ? writeOnce : writeAtomically)(
        file,
        `${slug(hostname(), 24) || 'host'}-${randomBytes(2).toString('hex')}`,
      );
    return String(readIfPresent(file));
  }

  worktrees(repository: string): string {
    return this.path('worktrees', repositoryKey(repository));
  }

  /**
   * Where a repository's new checkouts go, if not there. Makefiles and node-gyp fail on a path with a space, and
   * Express serves no file below a hidden folder, as the default home is.
   */
  worktreesElsewhere(repository: string, setting: string | undefined, env: Env): string | undefined {
    const user = env.HOME || homedir();
    const isDefault = this.root === new Home({ ...env, IMPROVE_HOME: undefined }).root;
    const trouble = isDefault && !isInside(this.root, repository) ? /\s|\/\./ : /\s/;
    const plain = trouble.test(this.root) && !trouble.test(user) ? join(user, 'improve-worktrees') : undefined;
    const folder = setting?.replace(/^~/, () => user) ?? plain;
    // Two homes may serve one repository.
    return folder && resolve(folder, `${repositoryKey(repository)}-${sha256(this.root).slice(0, 4)}`);
  }

  /** What setup has downloaded for a repository. */
  caches(repository: string): string {
    return this.path('caches', repositoryKey(repository));
  }

  lock(purpose: string, path: string): string {
    return this.path('locks', `${purpose}-${repositoryKey(path)}`);
  }

  /** The worker serves only repositories that its owner has used Improve in. */
  register(repository: string): void {
    if (!this.isRegistered(repository)) writeJson(this.registration(repository), repository);
  }

  unregister(repository: string): void {
    rmSync(this.registration(repository), { force: true });
  }

  isRegistered(repository: string): boolean {
    return readJsonIfWhole<string>(this.registration(repository)) === repository;
  }

  repositories(): string[] {
    const files = listFolder(this.path('repositories')).filter((name) => name.endsWith('.json'));
    return files.flatMap((name) => readJsonIfWhole<string>(this.path('repositories', name)) ?? []);
  }

  private hostInRecords(): string | undefined {
    for (const name of [...listFolder(this.path('unfinished')), ...listFolder(this.path('runs'))]) {
      const host = readJsonIfWhole<{ host: string }>(this.path('runs', name, 'status.json'))?.host;
      if (host) return host;
    }
    return undefined;
  }

  private registration(repository: string): string {
    return this.path('repositories', `${repositoryKey(repository)}.json`);
  }
}

const FOLDERS = {
  state: { variable: 'XDG_STATE_HOME', linux: '.local/state', darwin: 'Library/Application Support' },
  cache: { variable: 'XDG_CACHE_HOME', linux: '.cache', darwin: 'Library/Caches' },
  config: { variable: 'XDG_CONFIG_HOME', linux: '.config', darwin: '.config' },
};

export function platformFolder(env: Env, kind: keyof typeof FOLDERS): string {
  const { variable, linux, darwin } = FOLDERS[kind];
  return env[variable] || join(env.HOME || homedir(), process.platform === 'darwin' ? darwin : linux);
}

function repositoryKey(path: string): string {
  return `${slug(basename(path), 24)}-${sha256(path).slice(0, 8)}`;
}
