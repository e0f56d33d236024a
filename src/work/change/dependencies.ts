import type { Project } from '../../engine/project.js';
import type { RunStatus } from '../../model/status/run.js';
import type { PlanFile } from '../../system/backlog/folder.js';
import { findCommit } from '../../system/git/repository.js';
import { RunRecord } from '../../system/store/records.js';
import { checkpointedRun } from './earlier-runs.js';
import { hasLanded, isGone } from './landed.js';

export interface Dependencies {
  /** Commits that the plan's base must contain. */
  tips: string[];
  unmet: string[];
}

/** A dependency is met by its checkpoint, or by the user's own commit if it is merged there or marked DONE. */
export async function resolveDependencies(
  project: Project,
  from: PlanFile,
  ids: string[],
  runs: RunStatus[],
): Promise<Dependencies> {
  const { backlog } = project;
  const resolved: Dependencies = { tips: [], unmet: [] };
  for (const id of ids) {
    const { files, row } = backlog.neighbour(from, id);
    const [run] = files.flatMap((file) => checkpointedRun(runs, backlog, backlog.read(file)) ?? []);
    const checkpoint =
      run && !(await isGone(project.repository, new RunRecord(project.home, run.id), run.checkpoint)) && run.checkpoint;
    const tip = row?.status === 'DONE' ? project.spec.base : checkpoint && (await tipFor(project, checkpoint));
    if (tip) resolved.tips.push(tip);
    else resolved.unmet.push(id);
  }
  return resolved;
}

/** What to build on in order to have a checkpoint's work. Null if the commit no longer exists. */
export async function tipFor({ repository, spec }: Project, checkpoint: string): Promise<string | null> {
  if (await hasLanded(repository, checkpoint, spec.base)) return spec.base;
  return findCommit(repository, checkpoint);
}
