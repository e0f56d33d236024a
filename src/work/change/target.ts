// What of a change a branch has, and what it lacks. `land`, `status`, `clean`, `reconcile` and batches all ask here.

import { memoize } from '../../base/memoize.js';
import { once } from '../../base/once.js';
import type { RunStatus } from '../../model/status/run.js';
import { listRefs } from '../../system/git/branches.js';
import { FileComparer } from '../../system/git/contained.js';
import type { LoggedCommit } from '../../system/git/history.js';
import { mergeBase } from '../../system/git/history.js';
import type { Repository } from '../../system/git/repository.js';
import { isAncestor } from '../../system/git/repository.js';
import type { PlanSpec } from '../run/spec.js';
import { isResolution } from '../run/spec.js';
import { namesRun } from '../run/trailers.js';
import type { Checkpoint } from './change.js';
import { checkpointsBefore } from './change.js';
import type { Changes } from './changes.js';
import type { Fate, Version } from './fate.js';
import { Branch } from './fate.js';
import { Stacks } from './stacks.js';
import { asStartFor, baseWithout, startingPoints } from './starting-points.js';

const MAX_OTHERS_TRIED = 20;

export interface Presence {
  /** "gone" means that git has pruned the checkpoint, and that no commit of the target stands in for it. */
  state: Fate['state'] | 'gone';
  /** The commit from which to replay the checkpoint, in order to bring what the target lacks. */
  from: string;
}

/** It remembers git's answers, so it serves one command or one step of a workflow. */
export class Target {
  private readonly branch: Branch;
  private readonly presences = new Map<string, Promise<Presence>>();
  private readonly fates = new Map<string, Promise<Fate | null>>();

  constructor(
    readonly changes: Changes,
    readonly repository: Repository,
    readonly tip: string,
    private readonly files = new FileComparer(repository),
    readonly stacks = new Stacks(changes, repository),
  ) {
    this.branch = new Branch(files, tip, (commit) => this.isReviewedWork(commit));
  }

  /** Another commit of the same repository. */
  readonly at: (tip: string) => Target = memoize((tip: string) =>
    tip === this.tip ? this : new Target(this.changes, this.repository, tip, this.files, this.stacks),
  );

  /** Before asking about many. */
  preload(checkpoints: Checkpoint[]): Promise<void> {
    return this.files.preload(checkpoints.map(({ base, commit }) => ({ from: base, to: commit })));
  }

  presenceOf(checkpoint: Checkpoint): Promise<Presence> {
    const presence = this.presences.get(checkpoint.run.id) ?? this.findPresence(checkpoint);
    this.presences.set(checkpoint.run.id, presence);
    return presence;
  }

  async has(checkpoint: Checkpoint): Promise<boolean> {
    return (await this.presenceOf(checkpoint)).state === 'landed';
  }

  /** For a commit that is no checkpoint, such as a person's. `standing` is the one that it may have been made on. */
  async hasCommit(commit: string, standing?: Checkpoint): Promise<boolean> {
    const base = await mergeBase(this.repository, commit, this.tip);
    if (!base || base === commit) return !!base;
    const isOnIt = standing && (await isAncestor(this.repository, standing.commit, commit));
    const starts = isOnIt ? [base, standing.commit] : [base];
    const after = isOnIt ? [String(await this.landedAs(standing))] : [];
    return (await this.branch.fateOf({ base, commit, starts, after })).state === 'landed';
  }

  /** Whether a person has merged the work of a run that has no checkpoint: from its branch, or as its files. */
  async hasWorkOf(
    { base, candidate, diffstat, earlierCheckpoint }: RunStatus,
    tip: string | undefined,
  ): Promise<boolean> {
    if (this.tip === base) return false;
    if (tip && tip !== base && tip !== earlierCheckpoint) return this.hasCommit(tip);
    if (!candidate || !diffstat?.files || earlierCheckpoint) return false;
    // Git may have pruned it.
    return this.files.has({ from: base, to: candidate.tree }, this.tip).catch(() => false);
  }

  /** The commit that brought a checkpoint here. */
  async landedAs(checkpoint: Checkpoint): Promise<string | undefined> {
    const fate = await this.fateOf(checkpoint);
    return fate?.state === 'landed' ? fate.by?.id : undefined;
  }

  private async findPresence(checkpoint: Checkpoint): Promise<Presence> {
    const landed: Presence = { state: 'landed', from: checkpoint.commit };
    await this.preload([checkpoint]);
    if ((await this.isWhole(checkpoint)) && (await this.branch.has(await this.versionOf(checkpoint)))) {
      return (await this.onlyTakesBackAbsentWork(checkpoint)) ? { state: 'absent', from: checkpoint.base } : landed;
    }
    const fate = await this.fateOf(checkpoint);
    if (!fate) return { state: 'gone', from: checkpoint.base };

    const { from, hasReverted } = await this.earlierPartsOf(checkpoint, fate);
    if (fate.state === 'reverted' || hasReverted) return { state: 'reverted', from };
    return fate.state === 'landed' || (await this.hasInAnotherForm(checkpoint)) ? landed : { state: 'absent', from };
  }

  /** The newest earlier checkpoint that the target has, unless it has reverted one of them since. */
  private async earlierPartsOf(checkpoint: Checkpoint, own: Fate): Promise<{ from: string; hasReverted: boolean }> {
    const history = await this.files.log(await this.historyStart(checkpoint), this.tip);
    const position = (fate: Fate | null): number => history.findIndex(({ id }) => id === fate?.by?.id);
    let from: string | undefined;
    let lastLanding = own.state === 'landed' ? position(own) : -1;
    for (const earlier of checkpointsBefore(checkpoint).reverse()) {
      const fate = await this.fateOf(earlier);
      const isLandedSince = lastLanding > position(fate) || (from !== undefined && lastLanding < 0);
      if (fate?.state === 'reverted' && !isLandedSince)
        return { from: await this.startBelow(earlier, checkpoint), hasReverted: true };
      if (fate?.state !== 'landed') continue;
      from ??= (await asStartFor(this.repository, earlier, checkpoint)) ?? checkpoint.base;
      lastLanding = Math.max(lastLanding, position(fate));
    }
    return { from: from ?? checkpoint.base, hasReverted: false };
  }

  /** Where a replay starts that brings a reverted earlier checkpoint back. */
  private async startBelow(reverted: Checkpoint, checkpoint: Checkpoint): Promise<string> {
    const { from } = await this.presenceOf(reverted);
    if (reverted.base === checkpoint.base) return from;
    return (await baseWithout(this.repository, reverted, from, checkpoint)) ?? checkpoint.base;
  }

  /** Null if it is gone. */
  private fateOf(checkpoint: Checkpoint): Promise<Fate | null> {
    const find = async (): Promise<Fate | null> => {
      const version = (await this.isWhole(checkpoint))
        ? await this.versionOf(checkpoint)
        : await this.standIn(checkpoint);
      if (!version) return null;
      const after = await Promise.all(checkpointsBefore(checkpoint).map((earlier) => this.fateOf(earlier)));
      return this.branch.fateOf({ ...version, after: after.flatMap((fate) => fate?.by?.id ?? []) });
    };
    const fate = this.fates.get(checkpoint.run.id) ?? find();
    this.fates.set(checkpoint.run.id, fate);
    return fate;
  }

  private async versionOf(checkpoint: Checkpoint): Promise<Version> {
    const starts: string[] = [];
    for (const start of await startingPoints(this.repository, checkpoint)) {
      if (await this.files.exists(start)) starts.push(start);
    }
    return { base: checkpoint.base, commit: checkpoint.commit, starts, run: checkpoint.run.id };
  }

  /** Once its branch is cleaned away, git prunes a checkpoint. The commit that it landed as then speaks for it. */
  private async standIn(checkpoint: Checkpoint): Promise<Version | null> {
    const { change, run } = checkpoint;
    const noted = change.recordOf(run).landedAs();
    const history = await this.files.log(await this.historyStart(checkpoint), this.tip);
    const landing = history.findLast(({ id, message }) => id === noted || namesRun(message, run.id));
    const base = landing?.parents[0];
    return base ? { base, commit: landing.id, starts: [base], run: run.id } : null;
  }

  /** Its base may be another pruned checkpoint. */
  private async historyStart({ change, base }: Checkpoint): Promise<string> {
    if (await this.files.exists(base)) return base;
    const { ownCommit, origin } = change.recordOf(change.first).specIfWhole<PlanSpec>() ?? {};
    const start = ownCommit ?? origin;
    return start && (await this.files.exists(start)) ? start : this.tip;
  }

  private async isWhole({ base, commit }: Checkpoint): Promise<boolean> {
    return (await this.files.exists(commit)) && this.files.exists(base);
  }

  /** Any branch seems to have a change that removes what the branch has never had. */
  private async onlyTakesBackAbsentWork(checkpoint: Checkpoint): Promise<boolean> {
    for (const lower of (await this.stacks.below(checkpoint.change)).toReversed()) {
      if (await this.has(lower)) continue;
      return !(await this.fateOf(checkpoint))?.by;
    }
    return false;
  }

  private async hasInAnotherForm(checkpoint: Checkpoint): Promise<boolean> {
    if (!(await this.files.log(checkpoint.base, this.tip)).length && !checkpointsBefore(checkpoint).length)
      return false;
    return (
      (await this.hasUnresolved(checkpoint)) ||
      (await this.hasRebasedByHand(checkpoint)) ||
      this.hasInASquashedStack(checkpoint)
    );
  }

  /** A resolution for one branch adds nothing to another that has the change already. */
  private async hasUnresolved(checkpoint: Checkpoint): Promise<boolean> {
    const earlier = checkpointsBefore(checkpoint).at(-1);
    return !!earlier && isResolution(checkpoint.change.specOf(checkpoint.run)) && this.has(earlier);
  }

  private async hasRebasedByHand({ change, run, base, commit }: Checkpoint): Promise<boolean> {
    const tip = (await this.branches()).get(`refs/heads/${change.branch}`);
    if (!tip || this.changes.checkpointAt(tip)) return false;
    const copy = (await this.files.log(base, tip)).find(({ message }) => namesRun(message, run.id));
    if (!copy || copy.id === commit) return false;
    return (await mergeBase(this.repository, tip, this.tip)) !== tip && this.hasCommit(tip);
  }

  /** The squash of a stack shows only the top plan's version of a line. */
  private async hasInASquashedStack(checkpoint: Checkpoint): Promise<boolean> {
    const { base, commit } = checkpoint;
    const uppers = (await this.stacks.above(checkpoint)).slice(0, MAX_OTHERS_TRIED);
    await this.preload(uppers);
    for (const upper of uppers) {
      if ((await this.fateOf(upper))?.state !== 'landed' || !(await this.isWhole(upper))) continue;
      const { state, by } = await this.branch.fateOf({ base, commit: upper.commit, starts: [base, commit] });
      if (state === 'landed' && by) return true;
    }
    return false;
  }

  /** A squash by hand may have lost its trailers, so the files of other changes are compared too. */
  private async isReviewedWork(commit: LoggedCommit): Promise<boolean> {
    if (namesRun(commit.message)) return true;
    const all = this.changes.all.flatMap(({ checkpoints }) => checkpoints);
    await this.preload(all);
    let tried = 0;
    for (const other of all) {
      if (!(await this.isWhole(other))) continue;
      const own = await this.files.changesIn({ from: other.base, to: other.commit });
      if (!own.every(({ path }) => commit.paths.includes(path))) continue;
      if (++tried > MAX_OTHERS_TRIED) break;
      // A revert of an amendment looks just like a landing of the checkpoint before it.
      if (other === other.change.standing && (await this.branch.brings(await this.versionOf(other), commit)))
        return true;
    }
    return false;
  }

  private readonly branches = once(() => listRefs(this.repository, 'refs/heads/improve'));
}
