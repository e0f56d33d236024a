import { basename, join } from 'node:path';
import { writeOnce } from '../../base/files.js';
import { openDesk } from '../../engine/project.js';
import { newId } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import { admitBatch } from '../batch/admit.js';
import { surveyBatch } from '../batch/survey.js';
import { readNote } from './ask.js';
import type { AdvisorRun } from './spec.js';
import { noteOf } from './writing/assignment.js';
import type { Saved } from './writing/save.js';

/** Makes the record of the batch that executes these saved plans, once, and returns its id. */
export async function handOver(run: AdvisorRun, keys: string[], budget: number | null): Promise<string> {
  const { home, record, repository, spec, env } = run;
  writeOnce(record.path('batch.json'), JSON.stringify(newId(`batch-${basename(repository.root)}`)));
  const id = readNote<string>(run, 'batch');
  if (new RunRecord(home, id).status()) return id;

  // The plans run on the commit, and under the settings, that they were written for.
  const opened = await openDesk(home, repository.root, env, spec.base);
  const desk = { ...opened, spec: { ...opened.spec, settings: spec.settings } };
  const options = { ...spec.execution, base: undefined, scrutinize: true, budget: budget ?? undefined };
  const files = keys.map((key) => join(repository.root, readNote<Saved>(run, noteOf(key, 'saved')).path));
  admitBatch(desk, id, await surveyBatch(desk, { files, scheduled: true }, options), options, record.id);
  return id;
}
