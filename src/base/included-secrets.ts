// The secrets in the files that `.worktreeinclude` lists. Every line that Improve shows asks, so a repeated question
// costs one look at each file's time. It cannot wait for an answer either, which is why git is run from here.

import { spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { portableEnvironment } from './environment.js';
import { entryAt } from './files.js';
import type { Env } from './programs.js';
import { secretsInFile } from './secret-files.js';
import type { Secret } from './secret-variables.js';
import { decodeText } from './text/decode.js';

const MAX_FILES = 200;
const MAX_FILE_BYTES = 128 * 1024;
const LISTING_LIFETIME_MS = 60_000;
/** Other people's code is full of sample keys, and none of them is the user's. */
const DEPENDENCIES = /(^|\/)(node_modules|site-packages|\.?venv|vendor|Pods)\//;
const LIKELY = /env|secret|credential|auth|key|token|pass|rc$|\.pem$/i;

interface Listing {
  paths: string[];
  version: string | null;
  madeAt: number;
  read: Map<string, { version: string; secrets: Secret[] }>;
}

const listings = new Map<string, Listing>();

export function includedSecrets(root: string, env: Env): Secret[] {
  const version = versionOf(root);
  if (!version) return [];
  const known = listings.get(root);
  const isFresh = known?.version === version && Date.now() - known.madeAt < LISTING_LIFETIME_MS;
  const listing = isFresh ? known : noteIncluded(root, listIncluded(root, env) ?? known?.paths ?? []);
  return listing.paths.flatMap((path) => secretsAt(root, path, listing.read));
}

export function includeFile(root: string): string {
  return join(root, '.worktreeinclude');
}

/** The git command that lists the untracked files which `.worktreeinclude` names. */
export function listingArguments(root: string): string[] {
  return ['ls-files', '-z', '--others', '--ignored', `--exclude-from=${includeFile(root)}`];
}

/** For a newer listing, so that a file made a moment ago is known before an agent reads it or a push leaves. */
export function noteIncluded(root: string, listed: string[]): Listing {
  const rank = (path: string): number => path.split('/').length + (LIKELY.test(path) ? 0 : 100);
  const own = listed.filter((path) => !DEPENDENCIES.test(path)).map((path) => ({ path, rank: rank(path) }));
  const first = own.sort((a, b) => a.rank - b.rank).slice(0, MAX_FILES);
  const listing: Listing = {
    paths: first.map(({ path }) => path),
    version: versionOf(root),
    madeAt: Date.now(),
    read: new Map(),
  };
  listings.set(root, listing);
  return listing;
}

/** Null without a `.worktreeinclude`. It changes with that file, and when the root gains or loses one. */
function versionOf(root: string): string | null {
  const list = entryAt(includeFile(root));
  return list && `${list.mtimeMs} ${entryAt(root)?.mtimeMs}`;
}

function listIncluded(root: string, env: Env): string[] | null {
  const args = ['-c', 'core.fsmonitor=false', ...listingArguments(root)];
  const { status, stdout } = spawnSync('git', args, {
    cwd: root,
    env: portableEnvironment(env),
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return status === 0 ? stdout.split('\0').filter(Boolean) : null;
}

function secretsAt(root: string, path: string, read: Listing['read']): Secret[] {
  try {
    // Links are followed, as they are in a checkout. A named pipe would never answer.
    const file = statSync(join(root, path));
    if (!file.isFile() || file.size > MAX_FILE_BYTES) return [];
    const version = `${file.ino} ${file.size} ${file.ctimeMs}`;
    const known = read.get(path);
    if (known?.version === version) return known.secrets;
    // A binary file throws, and is not read again.
    read.set(path, { version, secrets: [] });
    const secrets = secretsInFile(path, decodeText(readFileSync(join(root, path)), path));
    read.set(path, { version, secrets });
    return secrets;
  } catch {
    return [];
  }
}
