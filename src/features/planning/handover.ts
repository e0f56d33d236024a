import { basename, join } from 'node:path';
import { writeOnce } from '../../base/files.js';
import { newId } from '../../base/ids.js';
import { openProject } from '../../engine/project.js';
import { RunRecord } from '../../system/store/records.js';
import { admitBatch } from '../batch/admit.js';
import { surveyBatch } from '../batch/survey.js';
import { readNote } from './ask.js';
import type { PlanningContext } from './spec.js';
import { noteOf } from './writing/assignment.js';
import type { Saved } from './writing/save.js';

/** Makes the record of the batch that executes these saved plans, once, and returns its id. */
export async function handOver(context: PlanningContext, keys: string[], budget: number | null): Promise<string> {
  const { home, record, repository, spec, env } = context;
  writeOnce(record.path('batch.json'), JSON.stringify(newId(`batch-${basename(repository.root)}`)));
  const id = readNote<string>(context, 'batch');
  if (new RunRecord(home, id).status()) return id;

  // The plans run on the commit, and under the settings, that they were written for.
  const opened = await openProject(home, repository.root, env, spec.base);
  const project = { ...opened, spec: { ...opened.spec, settings: spec.settings } };
  const options = { ...spec.execution, base: undefined, scrutinize: true, budget: budget ?? undefined };
  const files = keys.map((key) => join(repository.root, readNote<Saved>(context, noteOf(key, 'saved')).path));
  admitBatch(project, id, await surveyBatch(project, { files, scheduled: true }, options), options, record.id);
  return id;
}
