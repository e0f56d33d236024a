import { ApplicationFailure, defineQuery, defineSignal, defineUpdate } from '@temporalio/workflow';
import type { MoveArguments } from './moves.js';
import type { Status } from './status/common.js';

export const statusQuery = defineQuery<Status>('status');

/** `repair` is not among them: it follows a run's end, so it starts the workflow `repairPlan` under the same id. */
export const STEERING_MOVES = ['resume', 'recover', 'approve', 'reject', 'revise', 'answer'] as const;
export type SteeringMove = (typeof STEERING_MOVES)[number];

/** A bare string stands for the move's main argument, which is easier to type in the web UI. */
export type MovePayload = [(MoveArguments | string | null)?];

/** Returns the revision of the status that shows the move taken. */
export const moveUpdate = (move: SteeringMove) => defineUpdate<number, MovePayload>(move);
export const moveSignal = (move: SteeringMove) => defineSignal<MovePayload>(move);

/** A child tells its parent, by its id, that it waits for a person. */
export const childWaitsSignal = defineSignal<[string]>('childWaits');

/** The types of failure with which a workflow turns its caller down. `AlreadyRun` carries the earlier run's id. */
export const FAILURES = { refusal: 'Refusal', alreadyRun: 'AlreadyRun' } as const;

export function alreadyRunFailure(run: string, host: string): ApplicationFailure {
  const message = `This text has had the run ${run}, on ${host}. To start another, add --again.`;
  return ApplicationFailure.nonRetryable(message, FAILURES.alreadyRun, run);
}
