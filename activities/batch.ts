import { Context } from '@temporalio/activity';
import * as z from 'zod';
import { validate } from '../src/base/validate.js';
import type { Project } from '../src/engine/project.js';
import { openProject, requireRegistered } from '../src/engine/project.js';
import { admitBatch, admitEntry, type BatchSpec } from '../src/features/batch/admit.js';
import type { Start } from '../src/features/batch/scheduler.js';
import { surveyBatch } from '../src/features/batch/survey.js';
import { awaitChange } from '../src/features/batch/watch.js';
import { carryOut, planCleaning } from '../src/features/clean/clean.js';
import { readRepositoryState } from '../src/features/clean/leftovers.js';
import { requestedDestination, saveDestination } from '../src/features/land/after-work.js';
import type { Night } from '../src/features/schedule/firing.js';
import { openNight, stoppedInPreflight } from '../src/features/schedule/firing.js';
import { scheduledKind } from '../src/model/inputs.js';
import { ownerOptions, runOptions } from '../src/model/options.js';
import type { BatchStatus, RunBrief } from '../src/model/status/batch.js';
import type { RunStatus } from '../src/model/status/run.js';
import { cancelAndAwait } from '../src/system/server/workflows.js';
import { RunRecord } from '../src/system/store/records.js';
import { Changes } from '../src/work/change/changes.js';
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
    if (schedule !== undefined) return admitNight(id, await openNight(home, schedule));
    const { repository, options } = given;
    const project = await openProject(dependencies, requireRegistered(home, repository), options.base, {
      isNamed: false,
    });
    const files = plans.map((plan) => project.backlog.locateInside(plan));
    admitBatch(project, id, await surveyBatch(project, { files }, options), options);
  }

  async function admitNight(id: string, { project, saved, onto }: Night): Promise<void> {
    const { options } = saved;
    // A schedule that pushes must not be lent to work of another kind.
    const isLent = scheduledKind(saved) !== 'batch';
    const destination = isLent ? null : await requestedDestination(project.repository, { ...options, onto });
    await makeWayFor(project, stoppedInPreflight(project));
    saveDestination(home, id, destination);
    admitBatch(project, id, await surveyBatch(project, { files: [], scheduled: true }, options), options);
  }

  /** Cancels them, which puts their rows back, and removes the worktrees that hold nothing. */
  async function makeWayFor({ repository }: Project, runs: RunStatus[]): Promise<void> {
    if (!runs.length) return;
    const { client, cancellationSignal } = Context.current();
    await Promise.all(runs.map(({ id }) => cancelAndAwait(client, id, cancellationSignal)));
    const state = await readRepositoryState(Changes.in(home, repository.root), repository, repository.root, []);
    const ended = runs.flatMap(({ id }) => new RunRecord(home, id).status<RunStatus>() ?? []);
    await carryOut(state, await planCleaning(state, ended, false));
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
