import { basename } from 'node:path';
import * as z from 'zod';
import { newId } from '../base/ids.js';
import { memoize } from '../base/memoize.js';
import { validate } from '../base/validate.js';
import { openProject } from '../engine/project.js';
import { admitIntegration } from '../features/integrate/admit.js';
import { runOptions } from '../model/options.js';
import { isBatch } from '../model/status/batch.js';
import type { RunStatus } from '../model/status/run.js';
import { isRun } from '../model/status/run.js';
import { partPath, wholePathOf } from '../plan/part-path.js';
import { planKeyOf } from '../work/change/change.js';
import { Changes } from '../work/change/changes.js';
import type { Caller } from './caller.js';
import type { CanTake } from './ids.js';
import { currentRepository, newestPart } from './ids.js';
import { launch } from './launch.js';
import { currentStatuses } from './records.js';
import { localStatus, type View } from './status.js';

const integrateRequest = z.strictObject({
  /** Batches or runs, of one repository. */
  ids: z.array(z.string().min(1)).min(1),
  /** Where the new branch starts. By default the repository's HEAD. */
  base: runOptions.shape.base,
});

export type IntegrateRequest = z.input<typeof integrateRequest>;

/** The batches and runs that these ids name. Of a plan's attempts, a prefix means the one that stands. */
export async function sourcesNamedBy(caller: Caller, ids: string[]): Promise<View[]> {
  const changesIn = memoize((repository: string) => Changes.in(caller.home, repository));
  const canTake: CanTake = (status) =>
    isRun(status)
      ? changesIn(status.repository).standingFor(planKeyOf(status))?.change.latest.id === status.id
      : isBatch(status);
  const all = await currentStatuses(caller);
  const root = await currentRepository(caller, all);
  const spelledOut = ids.flatMap((id) => {
    const part = newestPart(id, all, root);
    return part ? runsOfAllParts(changesIn(part.repository), part) : [id];
  });
  return Promise.all(spelledOut.map((id) => localStatus(caller, id, canTake)));
}

/** A plan's name stands for all its parts, each as it stands now. */
function runsOfAllParts(changes: Changes, part: RunStatus): string[] {
  const count = changes.of(part.id).specOf(part).plan.partOf?.count ?? 0;
  const paths = Array.from({ length: count }, (_, at) => partPath(wholePathOf(part.plan.path), at + 1));
  return paths.flatMap((path) => (changes.standingFor(path)?.run ?? changes.runsOfPlan(path)[0])?.id ?? []);
}

/** Starts merging checkpoints onto a new branch, and returns the integration's status at once. */
export async function integrate(caller: Caller, request: IntegrateRequest): Promise<View> {
  const { ids, base } = validate(integrateRequest, request, 'integrate');
  const sources = await sourcesNamedBy(caller, ids);
  const project = await openProject(caller, String(sources[0]?.repository), base);
  const id = newId(`integrate-${basename(project.repository.root)}`);
  return launch(caller, project, () => admitIntegration(project, id, sources));
}
