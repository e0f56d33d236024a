// Package caches. A repository has one shared cache, which no sandbox can write. Commands get a private copy of it,
// one for the executor and one for the gates. Only what setup on the user's own commit left in a copy goes back.
// Copying is the cost, so a finished run's copies are kept as spares, and only what was changed in them is copied again.

import { renameSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entryAt, listFolder, makeFolder, readJsonIfWhole, remove, writeJson, writeOnce } from '../base/files.js';
import { sha256 } from '../base/ids.js';
import { mirror } from '../base/mirror.js';
import { findCommit, isAncestor } from '../system/git/repository.js';
import { withLock, withSharedUse, withSoleUse } from '../system/process/lock.js';
import type { Home } from '../system/store/home.js';
import type { StepContext } from './context.js';
import { linkUserFiles } from './toolchains.js';

const MAX_SHARED_BYTES = 10e9;
const MAX_SPARES = 4;
const MAX_SETUPS_REMEMBERED = 20;

export type CacheOwner = 'executor' | 'gates';

export function privateCache({ record, env }: StepContext, owner: CacheOwner): string {
  const folder = record.cache(owner);
  if (!entryAt(folder)) linkUserFiles(env, makeFolder(folder));
  return folder;
}

/** Makes the owner's cache a copy of the shared one, with nothing of what has run in it before. */
export async function resetCache(context: StepContext, owner: CacheOwner): Promise<void> {
  const { home, repository, record, env, signal } = context;
  const [own, shared] = [record.cache(owner), sharedCache(home, repository.root)];
  const copy = async (): Promise<void> => {
    const isWhole = !!readJsonIfWhole(shared.setups);
    if (isWhole) utimesSync(shared.setups, new Date(), new Date());
    if (isWhole && !entryAt(pairsFile(own))) await takeSpare(shared.spares, own);
    await (isWhole ? mirrorNoting(shared.files, own, pairsFile(own)) : remove(own));
  };
  await withSharedUse(shared.lock, copy, signal);
  linkUserFiles(env, makeFolder(own));
  makeFolder(join(own, 'tmp'));
}

export interface Install {
  owner: CacheOwner;
  /** The folder of its first job. If that has started, this is a retry after a crash. */
  job: string;
  commands: string[];
  /** What the checkout holds. */
  tree: string;
  /** Returns why it failed, or null. */
  run: () => Promise<string | null>;
}

/** Runs setup on a fresh copy of the shared cache, and shares what it downloaded if the user's own commit did that. */
export async function installWithCache(
  context: StepContext,
  { owner, job, commands, tree, run }: Install,
): Promise<string | null> {
  const { home, repository, spec, signal } = context;
  const shared = sharedCache(home, repository.root);
  const setup = sha256(JSON.stringify([spec.base, spec.launcher, commands]));
  const isShared = (): boolean => !!readJsonIfWhole<string[]>(shared.setups)?.includes(setup);
  const install = async (shares: boolean): Promise<string | null> => {
    if (!entryAt(job)) await resetCache(context, owner);
    const failure = await run();
    // Once only: after this, other commands write to that cache.
    if (writeOnce(join(job, 'cache-settled'), '') && shares && !failure) await share(context, owner, setup);
    return failure;
  };
  if (tree !== spec.base || isShared() || !(await isUsersOwn(context))) return install(false);
  // One at a time, so that a batch's plans do not all download the same.
  const first = await withLock(
    home.lock('first-setup', repository.root),
    async () => !isShared() && { failure: await install(true) },
    signal,
  );
  return first ? first.failure : install(false);
}

/** For a run whose processes have ended. */
export async function releaseCaches(
  { home, repository, record }: StepContext,
  { keepsExecutors = false },
): Promise<void> {
  const shared = sharedCache(home, repository.root);
  const owners: CacheOwner[] = keepsExecutors ? ['gates'] : ['executor', 'gates'];
  for (const owner of owners) {
    const own = record.cache(owner);
    const hasRoom = entryAt(shared.setups) && listFolder(shared.spares).filter(isSpare).length < MAX_SPARES;
    if (hasRoom && entryAt(pairsFile(own))) move(own, join(makeFolder(shared.spares), sha256(own).slice(0, 12)));
    await Promise.all([remove(own), remove(pairsFile(own))]);
  }
  await remove(keepsExecutors ? record.cache('services') : record.cache());
}

/** Runs that are under way keep their own copies. */
export function removeSharedCache(home: Home, folder: string): Promise<void> {
  const { lock, setups } = layoutOf(home, folder);
  return withSoleUse(lock, async () => {
    await remove(setups);
    await remove(folder);
  });
}

export function lastUseOf(home: Home, folder: string): number {
  return (entryAt(layoutOf(home, folder).setups) ?? entryAt(folder))?.mtimeMs ?? 0;
}

async function isUsersOwn({ repository, spec }: StepContext): Promise<boolean> {
  const head = await findCommit(repository, 'HEAD');
  return !!head && (head === spec.base || isAncestor(repository, spec.base, head));
}

async function share(
  { home, repository, record, signal }: StepContext,
  owner: CacheOwner,
  setup: string,
): Promise<void> {
  const [own, shared] = [record.cache(owner), sharedCache(home, repository.root)];
  const replace = async (): Promise<void> => {
    const setups = readJsonIfWhole<string[]>(shared.setups) ?? [];
    // Without this file the cache counts as absent, so a crash leaves no half of one in use.
    await remove(shared.setups);
    try {
      await mirrorNoting(own, shared.files, pairsFile(own), MAX_SHARED_BYTES);
      writeJson(shared.setups, [setup, ...setups].slice(0, MAX_SETUPS_REMEMBERED));
    } catch {
      // It is too large, or the disk is full. The next setup starts cold, and this run does not need it.
      await remove(dirname(shared.files));
    }
  };
  await withSoleUse(shared.lock, replace, signal);
}

async function mirrorNoting(from: string, to: string, pairs: string, maxBytes?: number): Promise<void> {
  const equal = readJsonIfWhole<string[]>(pairs) ?? [];
  writeFileSync(pairs, JSON.stringify(await mirror(from, to, { equal, except: ['tmp'], maxBytes })));
}

async function takeSpare(spares: string, own: string): Promise<void> {
  await remove(own);
  makeFolder(dirname(own));
  listFolder(spares)
    .filter(isSpare)
    .some((name) => move(join(spares, name), own));
}

/** False if another run was quicker, or the two are on different disks. A spare only saves time. */
function move(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    renameSync(pairsFile(from), pairsFile(to));
  } catch {
    return !!entryAt(to);
  }
  return true;
}

function isSpare(name: string): boolean {
  return !name.endsWith('.json');
}

/** Beside the copy, where its sandbox cannot write. */
function pairsFile(copy: string): string {
  return `${copy}.json`;
}

function sharedCache(home: Home, repository: string) {
  return layoutOf(home, home.caches(repository));
}

function layoutOf(home: Home, folder: string) {
  return {
    files: join(folder, 'shared'),
    setups: join(folder, 'setups.json'),
    spares: join(folder, 'spares'),
    lock: home.lock('cache', folder),
  };
}
