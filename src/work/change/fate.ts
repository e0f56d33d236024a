// What has become of one version of some work on a branch. The files decide. History only tells "landed and edited
// since" from "never landed", and "reverted" from both.

import { isDeepStrictEqual } from 'node:util';
import type { FileComparer } from '../../system/git/contained.js';
import type { LoggedCommit } from '../../system/git/history.js';
import type { Step } from '../../system/git/merge.js';
import { namesRun } from '../run/trailers.js';

const MAX_COMMITS_TRIED = 50;

/** Some work as one commit has it. */
export interface Version {
  /** Where the branch's history is read from. */
  base: string;
  commit: string;
  /** Its base, and its earlier versions. Only a step from one of those shows what it takes back. */
  starts: string[];
  /** The run that a landed commit's trailer would name. */
  run?: string;
  /** Commits that brought its earlier versions. What looks like it before them is a coincidence. */
  after?: string[];
}

export interface Fate {
  state: 'landed' | 'absent' | 'reverted';
  /** The commit that brought it, or for reverted work the one that took it out. */
  by?: LoggedCommit;
}

/** One branch at one commit. */
export class Branch {
  constructor(
    private readonly files: FileComparer,
    readonly tip: string,
    /** Whether this commit brings other reviewed work, which may take out what it likes. */
    private readonly isReviewedWork: (commit: LoggedCommit) => Promise<boolean>,
  ) {}

  /** Whether the tip's files have it. Mostly a look at their ids tells. */
  async has(version: Version): Promise<boolean> {
    for (const step of stepsOf(version)) {
      const { all, asBefore, asAfter } = await this.files.tally(step, this.tip);
      if (asAfter < all && (asBefore > 0 || !(await this.files.has(step, this.tip)))) return false;
    }
    return true;
  }

  async fateOf(version: Version): Promise<Fate> {
    const brought = await this.broughtBy(version);
    if (await this.has(version)) return { state: 'landed', by: brought };
    if (!brought) return { state: 'absent' };
    const removal = await this.removalOf(version, brought);
    return removal && !(await this.isReviewedWork(removal))
      ? { state: 'reverted', by: removal }
      : { state: 'landed', by: brought };
  }

  /** The commit with which the branch got it: by a merge, a replay, a rebase or a squash. */
  async broughtBy(version: Version): Promise<LoggedCommit | undefined> {
    const history = await this.files.log(version.base, this.tip);
    if (!history.length) return undefined;
    const named = history.findLast((commit) => !!version.run && namesRun(commit.message, version.run));
    if (named && ((await this.isJust(version, named, history)) || (await this.hadAt(version, named.id)))) return named;

    const start = history.findLastIndex(({ id }) => version.after?.includes(id)) + 1;
    for (const commit of (await this.touching(version, history.slice(start))).slice(0, MAX_COMMITS_TRIED)) {
      if (await this.brings(version, commit)) return commit;
    }
    // A conflict that was resolved on the way has changed it. A file that is as it was shows that a part is missing.
    const whole = { from: version.base, to: version.commit };
    return named && (await this.files.tally(whole, named.id)).asBefore === 0 ? named : undefined;
  }

  async brings(version: Version, { id, parents: [parent] }: LoggedCommit): Promise<boolean> {
    return (await this.hadAt(version, id)) && !(parent && (await this.hadAt(version, parent)));
  }

  /** Whether the commit makes the very same change to the very same files, as most landings do. That takes no merge. */
  private async isJust(version: Version, commit: LoggedCommit, history: LoggedCommit[]): Promise<boolean> {
    const [step, ...others] = stepsOf(version);
    const [landed] = asSteps([commit]);
    if (!step || !landed || others.length) return false;
    // Whoever asks about one landing mostly asks about all.
    await this.files.preload(asSteps(history.filter(({ message }) => namesRun(message))));
    return isDeepStrictEqual(await this.files.changesIn(step), await this.files.changesIn(landed));
  }

  private async hadAt(version: Version, commit: string): Promise<boolean> {
    for (const step of stepsOf(version)) if (!(await this.files.has(step, commit))) return false;
    return true;
  }

  /** The commit after which the files wholly lack it, if they do, or did before a later edit of the same lines. */
  private async removalOf(version: Version, brought: LoggedCommit): Promise<LoggedCommit | undefined> {
    const history = await this.files.log(version.base, this.tip);
    const later = (await this.touching(version, history.slice(history.indexOf(brought) + 1))).reverse();
    const steps = await this.stepsToUndo(version, brought);
    const isLackingAt = async (commit: string): Promise<boolean> => {
      for (const step of steps) if (await this.files.lacksWholly(step, commit)) return true;
      return false;
    };

    if (await isLackingAt(this.tip)) {
      for (const commit of later.slice(0, MAX_COMMITS_TRIED)) {
        if (!(await isLackingAt(commit.parents[0] ?? commit.id))) return commit;
      }
      // A merge has dropped it.
      return history.findLast(({ parents }) => parents.length > 1) ?? later[0] ?? { ...brought, message: '' };
    }
    const reverts = later.filter(({ message }) => /revert|reappl/i.test(message));
    for (const commit of reverts.slice(0, MAX_COMMITS_TRIED)) {
      if (await this.hadAt(version, commit.id)) return undefined;
      if (await isLackingAt(commit.id)) return commit;
    }
    return undefined;
  }

  /** Each is a way to have reverted it: all of it, its last amendments, or the commit as it was landed. */
  private async stepsToUndo(version: Version, { id, parents: [parent], message }: LoggedCommit): Promise<Step[]> {
    const asLanded = parent && version.run && namesRun(message, version.run) ? [{ from: parent, to: id }] : [];
    const steps: Step[] = [];
    for (const step of [...stepsOf(version), ...asLanded])
      if ((await this.files.changesIn(step)).length) steps.push(step);
    return steps;
  }

  private async touching(version: Version, commits: LoggedCommit[]): Promise<LoggedCommit[]> {
    const changes = await Promise.all(stepsOf(version).map((step) => this.files.changesIn(step)));
    const paths = new Set(changes.flat().map(({ path }) => path));
    return commits.filter((commit) => commit.paths.some((path) => paths.has(path)));
  }
}

function stepsOf({ starts, commit }: Version): Step[] {
  return starts.map((from) => ({ from, to: commit }));
}

function asSteps(commits: LoggedCommit[]): Step[] {
  return commits.flatMap(({ id, parents: [from, other] }) => (from && !other ? { from, to: id } : []));
}
