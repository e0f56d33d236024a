import { isBatchView, type View } from '../client/status.js';
import type { MoveOptions } from '../client/steer.js';
import type { Grant } from '../model/options.js';
import { isSettled } from '../model/status/common.js';
import { isPlanning } from '../model/status/planning.js';
import type { Move } from '../model/status/words.js';
import { ask, canPrompt, showQuestion } from './asking.js';
import { type Answer, type Call, EXIT } from './command.js';
import { questionOf } from './questions.js';
import { Progress } from './render/progress.js';
import { statusAnswer } from './render/status.js';

export interface FollowFlags {
  detach?: boolean;
}

export type MoveFlags = FollowFlags & Pick<MoveOptions, 'message' | 'budget' | 'refreshEnv'> & { grant?: Grant[] };

/**
 * Follows a run until it waits or ends, and answers with its status and the exit code that says which.
 * On the way it puts the run's questions to the terminal, and follows the batch that the run starts.
 */
export async function followRun(call: Call<FollowFlags>, started: View): Promise<Answer> {
  if (call.options.detach) return statusAnswer(started);
  const progress = call.json ? null : new Progress();
  const hasNews = (view: View): boolean => isSettled(view) || !!questionOf(view) || !!batchOf(view);

  let view = await watch(call, started, hasNews, progress);
  for (let question = questionOf(view); question; question = questionOf(view)) {
    const isWorthWaitingFor = canPrompt(call) || (view.retryAt && !call.json);
    if (isWorthWaitingFor) showQuestion(view, question);
    if (!isWorthWaitingFor || (canPrompt(call) && !(await ask(call, view, question)))) {
      return { ...statusAnswer(view), code: EXIT.waiting };
    }
    const asked = view.revision;
    view = await watch(call, view, (now) => now.revision > asked && hasNews(now), progress);
    if (view.revision === asked) break;
  }

  const batchId = batchOf(view);
  const batch =
    batchId && (await watch(call, await call.improve.status(batchId), isSettled, progress && new Progress()));
  if (batch && isSettled(batch)) view = await watch(call, view, isSettled, null);
  if (!isSettled(view)) {
    call.say('Detached. The run continues.');
    return { ...statusAnswer(view), code: EXIT.interrupted };
  }
  // A batch says itself how it went and what comes next.
  const shown = batch ? [{ ...view, detail: null, next: null }, batch] : [view];
  const text = (): string => shown.map((part) => statusAnswer(part).text()).join('\n\n');
  const code = exitCodeOf(batch || view, call.coordinator);
  const { landing } = batch || view;
  if (!landing) return { json: view, text, code };
  const landed = await followRun(call, await call.improve.status(landing));
  return { json: view, text: () => `${text()}\n\n${landed.text()}`, code: code || landed.code };
}

/** Shows progress until the condition holds or the user presses Ctrl-C. */
async function watch(
  { improve }: Call<unknown>,
  from: View,
  until: (view: View) => boolean,
  progress: Progress | null,
): Promise<View> {
  if (until(from)) return from;
  const interrupt = new AbortController();
  const detach = (): void => interrupt.abort();
  process.once('SIGINT', detach);
  try {
    const onStatus = (view: View): unknown => questionOf(view) ?? progress?.show(view);
    return await improve.follow(from.id, { from: from.revision, signal: interrupt.signal, until, onStatus });
  } finally {
    process.off('SIGINT', detach);
    progress?.close();
  }
}

function batchOf(view: View): string | null {
  return isPlanning(view) ? view.batch : null;
}

export async function moveAndFollow(call: Call<MoveFlags>, move: Move, text?: string): Promise<Answer> {
  const { detach: _, grant, ...options } = call.options;
  return followRun(call, await call.improve.move(String(call.args[0]), move, { ...options, text, grants: grant }));
}

export function exitCodeOf(view: View, coordinator: boolean): number {
  const runs = isBatchView(view) && view.phase === 'finished' ? view.runs : [view];
  const isWaiting = (run: (typeof runs)[number]): boolean => 'phase' in run && run.phase === 'waiting';
  const succeeded = (run: (typeof runs)[number]): boolean =>
    isWaiting(run)
      ? coordinator && run.reason === 'held'
      : run.outcome === 'DONE' ||
        ('checkpoint' in run && (run.checkpoint !== null || (run.outcome === 'APPROVE' && !run.reason)));
  if (view.outcome !== 'CANCELLED' && runs.every(succeeded)) return EXIT.ok;
  return runs.some(isWaiting) ? EXIT.waiting : EXIT.failed;
}
