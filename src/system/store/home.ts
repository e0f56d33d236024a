import { randomBytes } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { listFolder, makeFolder, readIfPresent, readJson, realPathOrNull, writeOnce } from '../../base/files.js';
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

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  /** Names this installation to Temporal. It is kept, since a laptop's host name changes with its network. */
  host(): string {
    const file = this.path('host');
    if (!readIfPresent(file)) writeOnce(file, `${slug(hostname(), 24) || 'host'}-${randomBytes(2).toString('hex')}`);
    return String(readIfPresent(file));
  }

  worktree(repository: string, name: string): string {
    return join(realpathSync(makeFolder(this.path('worktrees', repositoryKey(repository)))), name);
  }

  lock(purpose: string, path: string): string {
    return this.path('locks', `${purpose}-${repositoryKey(path)}`);
  }

  /** The worker serves only repositories that its owner has used Improve in. */
  register(repository: string): void {
    if (!this.isRegistered(repository)) writeOnce(this.registration(repository), JSON.stringify(repository));
  }

  isRegistered(repository: string): boolean {
    return readJson<string>(this.registration(repository)) === repository;
  }

  repositories(): string[] {
    const files = listFolder(this.path('repositories')).filter((name) => name.endsWith('.json'));
    return files.flatMap((name) => readJson<string>(this.path('repositories', name)) ?? []);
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
