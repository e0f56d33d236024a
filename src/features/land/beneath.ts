import type { Project } from '../../engine/project.js';
import type { RunStatus } from '../../model/status/run.js';
import { commitsBetween } from '../../system/git/history.js';
import { isAncestor } from '../../system/git/repository.js';
import { RunRecord } from '../../system/store/records.js';
import { type Checkpointed, hasCheckpoint, runsOf } from '../../work/change/earlier-runs.js';
import { hasLanded } from '../../work/change/landed.js';
import { lineageOf, speakerFor } from '../../work/change/lineage.js';
import type { Member } from '../../work/combine/members.js';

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

/** An amendment of work that has landed brings only what it adds. */
export async function withoutLanded(
  { home, repository }: Pick<Project, 'home' | 'repository'>,
  member: Member,
  target: string,
): Promise<Member> {
  for (const record of lineageOf(new RunRecord(home, member.run)).slice(1)) {
    const { checkpoint, base } = record.status<RunStatus>() ?? {};
    const isBelow = checkpoint && base === member.base && (await isAncestor(repository, checkpoint, member.checkpoint));
    if (isBelow && (await hasLanded(repository, checkpoint, target))) return { ...member, base: checkpoint };
  }
  return member;
}
