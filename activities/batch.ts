import { Context } from '@temporalio/activity';
import * as z from 'zod';
import { Refusal } from '../src/base/errors.js';
import { validate } from '../src/base/validate.js';
import { openProject, requireRegistered } from '../src/engine/project.js';
import { admitBatch, admitEntry, type BatchSpec } from '../src/features/batch/admit.js';
import type { Start } from '../src/features/batch/scheduler.js';
import { surveyBatch } from '../src/features/batch/survey.js';
import { awaitChange } from '../src/features/batch/watch.js';
import { requestedDestination, saveDestination } from '../src/features/land/after-work.js';
import { ownerOptions, runOptions } from '../src/model/options.js';
import type { BatchStatus, RunBrief } from '../src/model/status/batch.js';
import { readSchedule } from '../src/system/store/schedules.js';
import { currentContext, type Dependencies } from './dependencies.js';
import { openRecord, scheduleIn, workInput } from './opening.js';

const batchInput = workInput
  .extend({
    plans: z.array(z.string().min(1)).default([]),
    options: runOptions.extend({ jobs: ownerOptions.shape.jobs }).default({}),
    schedule: z.string().optional(),
  })
  .strict();

export function createBatchActivities(dependencies: Dependencies) {
  const { home } = dependencies;

  async function admitFromTemporal(id: string, input: unknown): Promise<void> {
    const { plans, schedule, ...given } = validate(batchInput, input, 'The workflow input');
    const saved = schedule === undefined ? { ...given, env: dependencies.env } : readSchedule(home, schedule);
    if (!saved) throw new Refusal('no_such_schedule', `This worker has no schedule "${schedule}". Add it again.`);
    const { repository, options } = saved;
    const project = await openProject({ ...saved, home }, requireRegistered(home, repository), options.base, {
      isNamed: schedule !== undefined,
    });
    const files = schedule ? [] : plans.map((plan) => project.backlog.locateInside(plan));
    const survey = await surveyBatch(project, { files, scheduled: !!schedule }, options);
    // A schedule that pushes must not be lent to work of another kind.
    const isLent = 'audit' in saved && !!(saved.audit ?? saved.label);
    saveDestination(home, id, isLent ? null : await requestedDestination(project.repository, options));
    admitBatch(project, id, survey, options);
  }

  return {
    openBatch(input: unknown, execution: string) {
      const admit = (id: string) => admitFromTemporal(id, input);
      return openRecord<BatchStatus>(dependencies, 'batch', execution, admit, scheduleIn(dependencies, input));
    },
    admitEntry: (id: string, start: Start) => admitEntry(currentContext<BatchSpec>(dependencies), id, start),
    awaitRuns: (known: RunBrief[]) => awaitChange(home, known, Context.current().cancellationSignal),
  };
}
