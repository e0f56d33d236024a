// Whether a commit's files have a step, or lack it, whatever its history says.

import { memoize } from '../../base/memoize.js';
import type { GitPlace } from './git.js';
import type { LoggedCommit } from './history.js';
import { logBetween } from './history.js';
import type { Step } from './merge.js';
import { mergeSide, mergeTrees } from './merge.js';
import type { EntryChange } from './mix.js';
import { entriesOf, entryChanges, entryChangesOfAll } from './mix.js';
import { existingObjects, treeOf } from './repository.js';

/** It remembers git's answers, so it serves one command or one step of a workflow. */
export class FileComparer {
  private readonly entries = new Map<string, Promise<EntryChange[]>>();
  private readonly known = new Map<string, boolean>();

  constructor(private readonly place: GitPlace) {}

  /** Oldest first. */
  readonly log = memoize(
    async (from: string, to: string): Promise<LoggedCommit[]> => (from === to ? [] : logBetween(this.place, from, to)),
  );

  /** Asks about many steps in two git calls, so that the questions below need none. */
  async preload(steps: Step[]): Promise<void> {
    const unknown = steps.filter((step) => !this.entries.has(keyOf(step)));
    if (!unknown.length) return;
    const ids = unknown.flatMap(({ from, to }) => [from, to]);
    const found = await existingObjects(this.place, ids);
    for (const id of ids) this.known.set(id, found.has(id));
    const whole = unknown.filter(({ from, to }) => found.has(from) && found.has(to));
    const changes = await entryChangesOfAll(this.place, whole);
    for (const [at, step] of whole.entries()) this.entries.set(keyOf(step), Promise.resolve(changes[at] ?? []));
  }

  async exists(id: string): Promise<boolean> {
    if (!this.known.has(id)) this.known.set(id, (await existingObjects(this.place, [id])).has(id));
    return !!this.known.get(id);
  }

  changesIn(step: Step): Promise<EntryChange[]> {
    const changes = this.entries.get(keyOf(step)) ?? entryChanges(this.place, step.from, step.to);
    this.entries.set(keyOf(step), changes);
    return changes;
  }

  /** Whether replaying the step onto that commit would change nothing. */
  has({ from, to }: Step, commit: string): Promise<boolean> {
    return this.changesNothing(from, to, commit);
  }

  /** Whether undoing the step on that commit would change nothing. */
  lacksWholly({ from, to }: Step, commit: string): Promise<boolean> {
    return this.changesNothing(to, from, commit);
  }

  /** How many of the step's files that commit has just as the step finds them, and just as it leaves them. */
  async tally(step: Step, commit: string): Promise<{ all: number; asBefore: number; asAfter: number }> {
    const [changes, files] = await Promise.all([this.changesIn(step), this.filesOf(commit)]);
    const count = (side: 'before' | 'after'): number =>
      changes.filter((change) => change[side] === (files.get(change.rawName) ?? null)).length;
    return { all: changes.length, asBefore: count('before'), asAfter: count('after') };
  }

  private readonly filesOf = memoize((commit: string) => entriesOf(this.place, commit));
  private readonly treeOf = memoize((commit: string) => treeOf(this.place, commit));
  private readonly side = memoize((commit: string, base: string) => mergeSide(this.place, commit, base));

  private readonly changesNothing = memoize(async (from: string, to: string, commit: string) => {
    if (commit === to) return true;
    const [ours, theirs, tree] = await Promise.all([this.side(commit, from), this.side(to, from), this.treeOf(commit)]);
    // `merge=union` would call any line that is there on one side merged.
    const merged = await mergeTrees(this.place, ours, theirs, { attributes: false });
    return 'tree' in merged && merged.tree === tree;
  });
}

function keyOf({ from, to }: Step): string {
  return `${from} ${to}`;
}
