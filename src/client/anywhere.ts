import { basename, extname, isAbsolute, relative, resolve } from 'node:path';
import { ApplicationFailure } from '@temporalio/client';
import { Refusal } from '../base/errors.js';
import { isInside, realPathOrNull } from '../base/files.js';
import { newId } from '../base/ids.js';
import { type BatchInput, type PlanInput, WORKFLOW_TYPES } from '../model/inputs.js';
import { FAILURES } from '../model/messages.js';
import type { OwnerOptions } from '../model/options.js';
import { isPlanNumber } from '../plan/ids.js';
import { findRepository } from '../system/git/repository.js';
import { startWorkflow } from '../system/server/workflows.js';
import { choiceOf } from '../system/store/settings.js';
import type { Caller } from './caller.js';
import { follow } from './follow.js';
import { status, type View } from './status.js';
import { temporalOf } from './temporal.js';

interface Target {
  repository: string;
  plans: string[];
}

/** Sends work to the shared queue. The worker reads its own copy of the repository, and uses its own environment. */
export async function executeAnywhere(caller: Caller, target: Target, given: OwnerOptions): Promise<View> {
  const { setup, grants, again, jobs, pr, watch, parts, ...options } = given;
  if (setup || grants || pr || watch || parts || Object.values(choiceOf(caller.env, caller.choice)).some(Boolean)) {
    throw new Refusal(
      'refused',
      '--setup, --grant, --pr, --parts and the choice of an agent never travel through Temporal. Run this where the worker is, or use improve.json.',
    );
  }
  const { repository, plans } = await asWorkersSeeIt(caller, target);
  const [plan] = plans.length === 1 ? plans : [];
  if (again && !plan) throw new Refusal('refused', '--again takes one plan at a time on the shared queue. Name one.');
  const id = newId(plan ? basename(plan, '.md') : `batch-${basename(repository)}`);
  const input: PlanInput | BatchInput = plan
    ? { repository, plan, options, once: !again }
    : { repository, plans, options: { ...options, jobs } };

  const temporal = await temporalOf(caller);
  await startWorkflow(temporal, { type: WORKFLOW_TYPES[plan ? 'run' : 'batch'], id, title: plan ?? id, input });
  try {
    return await follow(caller, id, { until: ({ kind, stalled }) => kind !== 'pending' || stalled !== null });
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'refused')) throw error;
    const earlier = await temporal.client.workflow.result(id).then(() => null, earlierRun);
    if (!earlier) throw error;
    // Temporal forgets a run before its host does.
    return status(caller, earlier).catch(() => Promise.reject(error));
  }
}

/** The repository need not be on this machine. If it is, paths mean what they do for a local run. */
async function asWorkersSeeIt({ cwd, env }: Caller, target: Target): Promise<Target> {
  const last = target.plans.at(-1) ?? '';
  const namesRepository = isAbsolute(last) && extname(last).toLowerCase() !== '.md' && !realPathOrNull(last);
  if (namesRepository) return { repository: resolve(last), plans: target.plans.slice(0, -1) };

  const path = resolve(cwd, target.repository);
  const repository = (realPathOrNull(path) && (await findRepository(path, env))?.root) || path;
  const plans = target.plans.map((plan) => {
    const file = isPlanNumber(plan) ? null : realPathOrNull(resolve(cwd, plan));
    return file && isInside(repository, file) ? relative(repository, file) : plan;
  });
  return { repository, plans };
}

function earlierRun(error: unknown): string | null {
  if (error instanceof ApplicationFailure && error.type === FAILURES.alreadyRun) return String(error.details?.[0]);
  return error instanceof Error ? earlierRun(error.cause) : null;
}
