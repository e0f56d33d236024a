import { isBatchView, type View } from '../client/status.js';
import type { MoveOptions } from '../client/steer.js';
import type { Grant } from '../run/context.js';
import { isSettled, type Move } from '../run/status.js';
import { type Answer, type Call, EXIT } from './command.js';
import { Progress } from './render/progress.js';
import { renderStatus } from './render/status.js';
import { styleFor } from './render/style.js';

export interface FollowFlags {
  detach?: boolean;
}

export type MoveFlags = FollowFlags & Pick<MoveOptions, 'message' | 'budget' | 'refreshEnv'> & { grant?: Grant[] };

/** Follows a run until it waits or ends, and answers with its status and the exit code that says which. */
export async function followRun(call: Call<FollowFlags>, started: View): Promise<Answer> {
  if (call.options.detach) return statusAnswer(started);
  const view = await watch(call, started);
  if (isSettled(view)) return { ...statusAnswer(view), code: exitCodeOf(view, call.coordinator) };
  call.say('Detached. The run goes on.');
  return { ...statusAnswer(view), code: EXIT.interrupted };
}

/** Shows progress until the run settles or the user presses Ctrl-C. */
export async function watch({ improve, json }: Call<unknown>, started: View): Promise<View> {
  if (isSettled(started)) return started;
  const progress = json ? null : new Progress();
  const interrupt = new AbortController();
  const detach = (): void => interrupt.abort();
  process.once('SIGINT', detach);
  try {
    return await improve.follow(started.id, {
      from: started.revision,
      signal: interrupt.signal,
      onStatus: (view) => progress?.show(view),
    });
  } finally {
    process.off('SIGINT', detach);
    progress?.close();
  }
}

export async function moveAndFollow(call: Call<MoveFlags>, move: Move, text?: string): Promise<Answer> {
  const { detach: _, grant, ...options } = call.options;
  return followRun(call, await call.improve.move(String(call.args[0]), move, { ...options, text, grants: grant }));
}

export function statusAnswer(view: View): Answer {
  return { json: view, text: () => renderStatus(view, styleFor(process.stdout)) };
}

export function exitCodeOf(view: View, coordinator: boolean): number {
  const runs = isBatchView(view) && view.phase === 'finished' ? view.runs : [view];
  const isWaiting = (run: (typeof runs)[number]): boolean => 'phase' in run && run.phase === 'waiting';
  const succeeded = (run: (typeof runs)[number]): boolean =>
    isWaiting(run)
      ? coordinator && run.reason === 'held'
      : run.outcome === 'DONE' || ('checkpoint' in run && run.checkpoint !== null);
  if (view.outcome !== 'CANCELLED' && runs.every(succeeded)) return EXIT.ok;
  return runs.some(isWaiting) ? EXIT.waiting : EXIT.failed;
}
