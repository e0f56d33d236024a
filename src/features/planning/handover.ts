import { basename, join } from 'node:path';
import { writeOnce } from '../../base/files.js';
import { newId } from '../../base/ids.js';
import type { Project } from '../../engine/project.js';
import { continuing, openProject } from '../../engine/project.js';
import type { OwnerOptions } from '../../model/options.js';
import { readNote } from './ask.js';
import type { PlanningContext } from './spec.js';
import { noteOf } from './writing/assignment.js';
import type { Saved } from './writing/save.js';

/** What a batch of newly saved plans is to run. */
export interface Handover {
  project: Project;
  files: string[];
  options: OwnerOptions;
}

/** The same, however often it is asked. */
export function batchIdOf(context: PlanningContext): string {
  const { record, repository } = context;
  writeOnce(record.path('batch.json'), JSON.stringify(newId(`batch-${basename(repository.root)}`)));
  return readNote<string>(context, 'batch');
}

/**
 * The plans run on the commit, and under the settings, that they were written for. An audit's build on each other, so
 * a critic reads each once more on its real base.
 */
export async function handoverOf(context: PlanningContext, keys: string[], budget: number | null): Promise<Handover> {
  const { repository, spec } = context;
  const opened = await openProject(continuing(context, spec), repository.root, spec.base);
  return {
    project: { ...opened, spec: { ...opened.spec, settings: spec.settings } },
    files: keys.map((key) => join(repository.root, readNote<Saved>(context, noteOf(key, 'saved')).path)),
    options: { ...spec.execution, base: undefined, scrutinize: spec.audit !== null, budget: budget ?? undefined },
  };
}
