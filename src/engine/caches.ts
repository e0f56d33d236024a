// Package caches. A repository has a shared cache, which no sandbox can write. Commands get a private copy of it, one
// for the executor and one for each pass of gates. Only what setup on the user's own commit left in a copy goes back.
// Copying is the cost, so a finished run's copies are kept as spares, and only what was changed in them is copied again.

import { readdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listEntries } from '../base/copy-entries.js';
import { entryAt, listFolder, makeFolder, rawPath, readJsonIfWhole, remove, writeJson } from '../base/files.js';
import { entriesHolding } from '../base/holding-text.js';
import { sha256 } from '../base/ids.js';
import { mirror } from '../base/mirror.js';
import { withSharedUse, withSoleUse } from '../system/process/lock.js';
import type { Home } from '../system/store/home.js';
import { SIDE_BY_SIDE } from './checkouts.js';
import type { StepContext } from './context.js';
import { linkUserFiles } from './sandbox/cache-variables.js';

const MAX_SHARED_BYTES = 10e9;
const MAX_SPARES = 4;
const MAX_SETUPS_REMEMBERED = 20;

export type CacheOwner = 'executor' | 'gates' | (typeof SIDE_BY_SIDE)[number];

export function privateCache({ record, env }: StepContext, owner: CacheOwner): string {
  const folder = record.cache(owner);
  if (!entryAt(folder)) linkUserFiles(env, makeFolder(folder));
  return folder;
}

/** Holds a sandbox's home and temporary folder. Not in its cache, where it could put links in their place. */
export function privateFolder({ record }: StepContext, owner: CacheOwner | 'reader'): string {
  return record.cache(`${owner}-private`);
}

export class SharedCache {
  private readonly layout: ReturnType<typeof layoutOf>;

  /** A plan's own commands fill another cache, named by them, since the user's own setup trusts what it finds. */
  constructor(
    private readonly context: StepContext,
    ofPlan?: string,
    /** Whether to act as if it were empty, until it is replaced. */
    private isCold = false,
  ) {
    const { home, repository } = context;
    this.layout = layoutOf(home, home.caches(repository.root) + (ofPlan ? `-${ofPlan.slice(0, 8)}` : ''));
  }

  holds(setup: string): boolean {
    return !this.isCold && !!readJsonIfWhole<string[]>(this.layout.setups)?.includes(setup);
  }

  isWarm(): boolean {
    return !!entryAt(this.layout.setups) && listFolder(this.layout.files).length > 0;
  }

  /** Leaves the owner's cache, home and temporary folder with nothing of what has run there before. */
  async copyTo(owner: CacheOwner): Promise<void> {
    const { record, env, signal } = this.context;
    const { setups, files, lock } = this.layout;
    const own = record.cache(owner);
    const copy = async (): Promise<void> => {
      const isWhole = !this.isCold && !!readJsonIfWhole(setups);
      if (isWhole) utimesSync(setups, new Date(), new Date());
      if (isWhole && !entryAt(pairsFile(own))) await takeSpare(sparesOf(this.context), own);
      await (isWhole ? mirrorNoting(files, own, pairsFile(own)) : remove(own));
    };
    await Promise.all([withSharedUse(lock, copy, signal), remove(privateFolder(this.context, owner))]);
    linkUserFiles(env, makeFolder(own));
  }

  async replaceWith(owner: CacheOwner, setup: string): Promise<void> {
    const { setups, files, lock } = this.layout;
    const own = this.context.record.cache(owner);
    const replace = async (): Promise<void> => {
      const earlier = (!this.isCold && readJsonIfWhole<string[]>(setups)) || [];
      // Without this file the cache counts as absent, so a crash leaves no half of one in use.
      await remove(setups);
      try {
        await mirrorNoting(own, files, pairsFile(own), MAX_SHARED_BYTES);
        await removeUnmovable(files, own);
        this.isCold = false;
        writeJson(setups, [setup, ...earlier].slice(0, MAX_SETUPS_REMEMBERED));
      } catch {
        // It is too large, or the disk is full. The next setup starts cold, and this run does not need it.
        await remove(dirname(files));
      }
    };
    await withSoleUse(lock, replace, this.context.signal);
  }
}

/** For a run whose processes have ended. */
export async function releaseCaches(context: StepContext, { keepsExecutors = false }): Promise<void> {
  const { record } = context;
  const spares = sparesOf(context);
  const owners: CacheOwner[] = ['gates', ...SIDE_BY_SIDE];
  if (!keepsExecutors) owners.unshift('executor');
  for (const own of owners.map((owner) => record.cache(owner))) {
    const hasRoom = listFolder(spares).filter(isSpare).length < MAX_SPARES;
    if (hasRoom && entryAt(pairsFile(own))) move(own, join(makeFolder(spares), sha256(own).slice(0, 12)));
  }
  const rest = listFolder(record.cache()).filter((name) => name !== 'executor');
  await Promise.all((keepsExecutors ? rest.map((name) => record.cache(name)) : [record.cache()]).map(remove));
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

/** A tool whose cache holds its own path, as pre-commit's does, would look for it in another run's copy. */
async function removeUnmovable(files: string, madeAt: string): Promise<void> {
  const folder = join(files, 'xdg');
  if (!entryAt(folder)?.isDirectory()) return;
  const names = await listEntries(folder, readdirSync(folder, 'latin1'));
  const tools = (await entriesHolding(folder, names.keys(), [madeAt])).map((name) => name.replace(/\/.*/s, ''));
  for (const tool of new Set(tools)) await remove(rawPath(folder, tool));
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

function sparesOf({ home, repository }: StepContext): string {
  return join(home.caches(repository.root), 'spares');
}

function layoutOf(home: Home, folder: string) {
  return {
    files: join(folder, 'shared'),
    // Earlier releases named it otherwise, and let a plan's commands fill the cache. Theirs counts as absent.
    setups: join(folder, 'own-setups.json'),
    lock: home.lock('cache', folder),
  };
}
