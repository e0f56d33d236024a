import { memoize } from '../../base/memoize.js';
import { once } from '../../base/once.js';
import type { GitPlace } from '../../system/git/git.js';
import { commitsBetween } from '../../system/git/history.js';
import { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../run/spec.js';
import type { Change, Checkpoint } from './change.js';
import type { Changes } from './changes.js';

/** Which changes were started on top of which, as a batch does for dependencies and for overlapping scopes. */
export class Stacks {
  constructor(
    private readonly changes: Changes,
    private readonly place: GitPlace,
  ) {}

  /** The checkpoints that a change's first run started from and the user's own commit lacked, lowest first. */
  below(change: Change): Promise<Checkpoint[]> {
    return this.belowRun(change.first.id);
  }

  /** The standing checkpoints of the changes that were started on top of this one. */
  async above({ commit }: Checkpoint): Promise<Checkpoint[]> {
    return (await this.uppers()).get(commit) ?? [];
  }

  private readonly belowRun: (id: string) => Promise<Checkpoint[]> = memoize(async (id: string) => {
    const { base, ownCommit, origin } = new RunRecord(this.changes.home, id).specIfWhole<PlanSpec>() ?? {};
    if (!base || !origin || base === ownCommit) return [];
    const direct = this.changes.checkpointAt(base);
    if (direct) return [...(await this.below(direct.change)), direct];
    const start = ownCommit ?? origin;
    // The merge of several may have been pruned.
    const commits = start === base ? [] : await commitsBetween(this.place, start, base).catch(() => []);
    return commits.flatMap((commit) => this.changes.checkpointAt(commit) ?? []);
  });

  private readonly uppers = once(async () => {
    const uppers = new Map<string, Checkpoint[]>();
    for (const change of this.changes.all) {
      if (!change.standing) continue;
      for (const { commit } of await this.below(change)) {
        if (!uppers.has(commit)) uppers.set(commit, []);
        uppers.get(commit)?.push(change.standing);
      }
    }
    return uppers;
  });
}
