import { Context } from '@temporalio/activity';
import { ApplicationFailure, TemporalFailure } from '@temporalio/common';
import { isDiskFull, messageOf, Refusal } from '../src/base/errors.js';
import { FAILURES } from '../src/model/messages.js';

const HEARTBEAT_MS = 1000;
const progress = new WeakMap<Context, string>();

type Activity = (...args: never[]) => unknown;

/** What the next heartbeat, and so the web UI, shows. */
export function reportProgress(text: string): void {
  progress.set(Context.current(), text);
}

/** Gives every activity the manners that let Temporal retry it freely. */
export function durable<Activities extends Record<string, Activity>>(
  activities: Activities,
  clean: (message: string) => string,
  homeHasMoved: () => boolean,
): Activities {
  const attempts = new Map<string, Promise<unknown>>();

  const wrap =
    (activity: Activity) =>
    async (...args: never[]) => {
      const temporal = Context.current();
      const key = `${temporal.info.workflowExecution?.runId}/${temporal.info.activityId}`;
      // Heartbeats are how the server notices a dead worker within seconds, and how we hear of a cancellation.
      const pulse = setInterval(() => temporal.heartbeat(progress.get(temporal)), HEARTBEAT_MS);
      // An attempt that the server gave up on may still be running here. Its retry waits for it.
      const attempt = Promise.allSettled([attempts.get(key)])
        .then(() => homeHasMoved() || activity(...args))
        .finally(() => {
          // Whatever it read or wrote was in the wrong place. The next worker does it again.
          if (homeHasMoved()) throw ApplicationFailure.retryable('IMPROVE_HOME has moved.', 'HomeMoved');
        });
      attempts.set(key, attempt);
      try {
        return await attempt;
      } catch (error) {
        throw failureFor(error, temporal, clean);
      } finally {
        clearInterval(pulse);
        if (attempts.get(key) === attempt) attempts.delete(key);
      }
    };
  return Object.fromEntries(Object.entries(activities).map(([name, activity]) => [name, wrap(activity)])) as Activities;
}

/** A full disk passes. Any other error would only come again, so the workflow hears of it at once. */
function failureFor(error: unknown, { cancellationSignal, log }: Context, clean: (message: string) => string): unknown {
  if (cancellationSignal.aborted) return cancellationSignal.reason;
  if (error instanceof TemporalFailure) return error;
  if (isDiskFull(error)) return ApplicationFailure.retryable('The disk is full.', 'DiskFull');
  if (!(error instanceof Refusal)) log.error(clean(error instanceof Error ? String(error.stack) : messageOf(error)));
  return ApplicationFailure.nonRetryable(
    clean(messageOf(error)),
    error instanceof Refusal ? FAILURES.refusal : 'Error',
  );
}
