import type { Project } from '../../engine/project.js';
import { commitsBetween } from '../../system/git/history.js';
import { RunRecord } from '../../system/store/records.js';
import { type Checkpointed, hasCheckpoint, runsOf } from '../execute/earlier-runs.js';
import { hasLanded } from '../execute/landed.js';
import { speakerFor } from '../execute/lineage.js';
import type { Member } from '../integrate/members.js';

/** Gives the other plans' work that a change was built on and `target` lacks, lowest first. Each is its latest run. */
export type Beneath = (change: Pick<Member, 'run' | 'base'>) => Promise<Checkpointed[]>;

export function beneathIn({ home, repository }: Pick<Project, 'home' | 'repository'>, target: string): Beneath {
  const byCheckpoint = new Map(runsOf(home, repository.root).map((run) => [run.checkpoint, run]));
  const landed = new Map<string, boolean>();
  const isIn = async ({ checkpoint }: Checkpointed): Promise<boolean> => {
    if (!landed.has(checkpoint)) landed.set(checkpoint, await hasLanded(repository, checkpoint, target));
    return !!landed.get(checkpoint);
  };
  return async ({ run, base }) => {
    const found = new Map<string, Checkpointed>();
    for (const commit of await commitsBetween(repository, target, base)) {
      const then = byCheckpoint.get(commit);
      const now = then && speakerFor(home, then);
      if (!then || !now || !hasCheckpoint(then) || !hasCheckpoint(now)) continue;
      if (!(await isIn(now)) && !(await isIn(then))) found.set(now.branch, now);
    }
    found.delete(new RunRecord(home, run).branch);
    return [...found.values()];
  };
}
