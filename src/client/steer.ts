import { randomUUID } from 'node:crypto';
import { WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import * as z from 'zod';
import { portableEnvironment } from '../base/environment.js';
import { Refusal } from '../base/errors.js';
import { secretValues } from '../base/known-secrets.js';
import { redact } from '../base/secrets.js';
import { validate } from '../base/validate.js';
import { loadContext, type Spec } from '../engine/context.js';
import { continuing } from '../engine/project.js';
import { grantedRoot } from '../engine/sandbox/request.js';
import { closeRecord } from '../features/execute/close.js';
import { REPAIR_WORKFLOW, type RepairInput, WORKFLOW_TYPES } from '../model/inputs.js';
import { moveUpdate, type SteeringMove } from '../model/messages.js';
import { commandFor, type MoveArguments, whyRefused } from '../model/moves.js';
import { grants, laneNameOf, laneOf, tokenBudget } from '../model/options.js';
import { isRun } from '../model/status/run.js';
import type { Move } from '../model/status/words.js';
import { endOf, startWorkflow } from '../system/server/workflows.js';
import { withOwnersMark } from '../system/store/marks.js';
import { RunRecord } from '../system/store/records.js';
import { resolveSettings } from '../system/store/settings.js';
import { type Staged, withStaged } from '../system/store/staged.js';
import type { PlanSpec } from '../work/run/spec.js';
import type { Caller, Temporal } from './caller.js';
import { follow } from './follow.js';
import { isBatchView, isLocal, status, statusFor, type View } from './status.js';
import { temporalOf, throughRestarts, withOwnWorker } from './temporal.js';

const moveOptions = z
  .strictObject({
    tree: z.string(),
    message: z.string(),
    text: z.string(),
    budget: tokenBudget,
    /** Opens these to the executor from here on. */
    grants,
    /** Replaces the run's saved environment with the caller's, as after changing a key or PATH. After `provider_refused`, its models too. */
    refreshEnv: z.boolean(),
  })
  .partial();

export type MoveOptions = z.input<typeof moveOptions>;

/** Makes a move, and returns the first status that shows it taken. A wrong move is refused and leaves no mark. */
export async function move(caller: Caller, id: string, name: Move, options: MoveOptions = {}): Promise<View> {
  const { grants: granted, refreshEnv, ...given } = validate(moveOptions, options, name);
  const view = await statusFor(caller, id, ({ moves }) => moves.includes(name));
  const refusal = whyRefused(view, name, given);
  if (refusal) throw new Refusal('refused', refusal);
  const local = isLocal(caller, view);
  if (!local && view.stalled) throw new Refusal('other_host', `${view.stalled} Repeat this then.`);
  if (!local && (granted || refreshEnv))
    throw new Refusal('other_host', `Grants and environments are given on ${view.host}. Run this there.`);

  const temporal = await (local ? withOwnWorker(caller) : temporalOf(caller));
  const record = new RunRecord(caller.home, view.id);
  const secrets = [caller.env, record.environment() ?? {}].flatMap((env) =>
    secretValues({ env, root: view.repository }),
  );
  if (granted && isRun(view)) for (const root of granted) grantedRoot(view.worktree, root);
  const changes: Staged = {
    grants: isRun(view) ? granted : undefined,
    settings: refreshEnv ? settingsToReread(caller, record, view.reason) : undefined,
    env: local && (refreshEnv || name === 'repair') ? portableEnvironment(caller.env) : undefined,
  };

  const payload = {
    ...given,
    text: given.text && redact(given.text, secrets),
    message: given.message && redact(given.message, secrets),
  };
  const send = (mark?: string): Promise<number> =>
    withStaged(record, changes, (staged) =>
      name === 'repair'
        ? startRepair(temporal, view, { staged, mark })
        : sendUpdate(temporal, view.id, name, { ...payload, staged, mark }),
    );
  const from = await (local ? withOwnersMark(record, { move: name, revision: view.revision }, send) : send());
  return follow(caller, view.id, { from, until: () => true });
}

/** Ends a run and its processes, or a batch and its runs, and returns once they have ended. */
export async function cancel(caller: Caller, id: string): Promise<View> {
  const view = await statusFor(caller, id, ({ phase }) => phase !== 'finished');
  if (view.phase === 'finished') {
    const waiting = isBatchView(view)
      ? view.runs.filter((run) => 'id' in run && run.parent === view.id && run.phase !== 'finished')
      : [];
    if (!waiting.length && view.outcome !== 'CANCELLED')
      throw new Refusal('refused', `${view.id} has finished, so there is nothing to cancel.`);
    await Promise.all(waiting.map((run) => 'id' in run && cancel(caller, run.id)));
    return status(caller, view.id);
  }
  const local = isLocal(caller, view);
  const { client } = await (local ? withOwnWorker(caller) : temporalOf(caller));
  try {
    await throughRestarts(() => client.workflow.getHandle(view.id).cancel());
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
    // Temporal says that of a workflow that has ended too.
    const end = (await endOf(client, view.id)) ?? { detail: 'It was cancelled. Temporal no longer had its workflow.' };
    if (local && end !== 'running') await closeRecord(loadContext(caller.home, view.id, {}, caller.env), end);
  }
  const last = await follow(caller, view.id, {
    until: ({ phase, stalled }) => phase === 'finished' || (!local && stalled !== null),
  });
  const pending = `The cancellation is pending, since its host ${last.host} is away. Its agents go on until that worker is back.`;
  return last.phase === 'finished' ? last : { ...last, stalled: pending };
}

/** A run keeps the settings that it started with, but for those that would stop it for ever. */
function settingsToReread(caller: Caller, record: RunRecord, reason: View['reason']): Staged['settings'] {
  if (reason !== 'provider_refused' && reason !== 'environment_preflight_failed') return undefined;
  const spec = record.spec<Spec | PlanSpec>();
  const {
    lanes,
    critic,
    passEnv,
    network,
    allow,
    setupInputs,
    services = {},
    gateTimeoutSeconds,
  } = resolveSettings(spec.repository.root, caller.env, continuing(caller, spec).choice);
  if (reason === 'environment_preflight_failed')
    return { passEnv, network, allow, setupInputs, services, gateTimeoutSeconds };
  return { lanes, critic, executor: 'executor' in spec ? lanes[laneOf(laneNameOf(spec)) ?? 'standard'] : undefined };
}

async function sendUpdate(
  { client }: Temporal,
  id: string,
  name: SteeringMove,
  payload: MoveArguments,
): Promise<number> {
  const update = { args: [payload] as [MoveArguments], updateId: randomUUID() };
  try {
    return await throughRestarts(() =>
      client.workflow.getHandle(id).executeUpdate<number, [MoveArguments]>(moveUpdate(name).name, update),
    );
  } catch (error) {
    if (error instanceof WorkflowUpdateFailedError) throw new Refusal('refused', error.cause?.message ?? error.message);
    if (!(error instanceof WorkflowNotFoundError)) throw error;
    throw new Refusal(
      'refused',
      `The workflow of ${id} is over. To have its work checked and reviewed, run: ${commandFor('recheck', id)}\nTo close its record, run: ${commandFor('cancel', id)}`,
    );
  }
}

async function startRepair(
  temporal: Temporal,
  { id, title, repository, host, revision }: View,
  onDisk: Pick<RepairInput, 'staged' | 'mark'>,
): Promise<number> {
  // The record says "finished" a moment before the workflow has closed.
  const handle = temporal.client.workflow.getHandle(id);
  const last = await handle.describe().catch(() => null);
  if (last?.type === WORKFLOW_TYPES.run && last.status.name === 'RUNNING') await handle.result().catch(() => {});
  const input: RepairInput = { repository, host, ...onDisk };
  await startWorkflow(temporal, { type: REPAIR_WORKFLOW, id, title, input }, { reuseId: true });
  return revision + 1;
}
