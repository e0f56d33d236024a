// What a setup command with `inputs` has made in a checkout, kept where no sandbox can write, to be put back.
// An install may hold its own path, as a virtual environment does, so each checkout has its own unless it can be moved.

import { copyEntries, listEntries } from '../../base/copy-entries.js';
import { entryAt, readJson, remove, writeJson } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { fields, git, RAW } from '../../system/git/git.js';
import type { Worktree } from '../../system/git/worktree.js';
import type { CacheOwner } from '../caches.js';
import type { StepContext } from '../context.js';
import { MovableInstall } from './movable-install.js';

interface Changes {
  made: string[];
  /** What an earlier command had made, and this one removed. */
  gone: string[];
}

export class Install {
  private readonly folder: string;
  /** Written last, so it also says that the copy is whole. */
  private readonly list: string;

  private readonly checkout: Worktree;
  private readonly movable: MovableInstall;
  private readonly isCold: boolean;

  /** `tree` is the one that it is made from. */
  constructor(
    context: StepContext,
    { checkout, owner, isCold = false }: { checkout: Worktree; owner: CacheOwner; isCold?: boolean },
    name: string,
    tree: string,
  ) {
    const key = checkout.root + name + (isCold ? 'cold' : '');
    this.checkout = checkout;
    this.isCold = isCold;
    this.folder = context.record.cache('installs', sha256(key).slice(0, 16));
    this.list = `${this.folder}.json`;
    this.movable = new MovableInstall(context, tree + name, [checkout.root, context.record.cache(owner)]);
  }

  isKept(): boolean {
    return !!entryAt(this.list) || (!this.isCold && this.movable.isKept());
  }

  /** Runs the command that makes it, and keeps what this wrote in `place`. Returns why it failed, or null. */
  async make(place: Worktree, run: () => Promise<string | null>): Promise<string | null> {
    if (this.isKept()) return run();
    // On disk, since the command goes on through a crash.
    const notes = `${this.folder}.before.json`;
    if (!entryAt(notes)) writeJson(notes, [...(await untrackedIn(place))]);
    const failure = await run();
    if (!failure) await this.keep(place, new Map(readJson<[string, number][]>(notes)));
    await remove(notes);
    return failure;
  }

  putBack(): Promise<void> {
    if (!entryAt(this.list)) return this.movable.putBack();
    const { made = [], gone = [] } = readJson<Changes>(this.list) ?? {};
    return copyEntries(this.folder, this.checkout.root, made, gone);
  }

  private async keep(place: Worktree, before: Map<string, number>): Promise<void> {
    const after = await untrackedIn(place);
    const made = [...after.keys()].filter((name) => before.get(name) !== after.get(name));
    const gone = [...before.keys()].filter((name) => !after.has(name));
    if (!this.isCold && !gone.length && (await this.movable.keep(place.root, made))) return;
    await remove(this.folder);
    await copyEntries(place.root, this.folder, made);
    writeJson(this.list, { made, gone } satisfies Changes);
  }
}

async function untrackedIn(place: Worktree): Promise<Map<string, number>> {
  const tops = fields(await git(place, ['ls-files', '-z', '--others', '--directory'], RAW));
  const names = tops.map((name) => name.replace(/\/$/, ''));
  return listEntries(place.root, names);
}
