import { createInterface } from 'node:readline';
import type { Improve } from '../client/index.js';
import type { View } from '../client/status.js';
import { messageOf } from '../errors.js';
import { type ConvergeStatus, isAsking, isConverge } from '../refine/status.js';
import { isSettled } from '../run/status.js';
import { type Answer, type Call, EXIT } from './command.js';
import { type FollowFlags, followRun, statusAnswer, watch } from './following.js';
import { answerLines } from './render/refine.js';
import { styleFor } from './render/style.js';

/** Like `followRun`, but stops the progress display for the run's question, which a terminal can answer in place. */
export async function followWithQuestion(call: Call<FollowFlags>, started: View): Promise<Answer> {
  if (call.options.detach || call.json) return followRun(call, started);
  const follow: Improve['follow'] = (id, options) =>
    call.improve.follow(id, { ...options, until: (view) => isSettled(view) || isAsking(view) });
  const paused = await watch({ ...call, improve: { ...call.improve, follow } }, started);
  const view = isConverge(paused) && isAsking(paused) ? await ask(call, paused) : paused;
  if (isSettled(view) || (isAsking(paused) && !isAsking(view))) return followRun(call, view);
  call.say('Detached. The run goes on.');
  return { ...statusAnswer(view), code: EXIT.interrupted };
}

/** Returns when the question is settled, here, elsewhere or by its deadline, or on Ctrl-C. */
async function ask({ improve, say }: Call<FollowFlags>, view: View<ConvergeStatus>): Promise<View> {
  const style = styleFor(process.stderr);
  const deadline = `Without an answer, the default is taken at ${new Date(String(view.retryAt)).toLocaleString()}.`;
  process.stderr.write(`${[style.bold(String(view.detail)), ...answerLines(view, style), deadline].join('\n')}\n`);

  const input = process.stdin.isTTY ? createInterface({ input: process.stdin, terminal: false }) : null;
  if (input) process.stderr.write('Or type your answer here: ');
  input?.on('line', (text) => {
    // A stray Enter from minutes ago must not settle it.
    if (text.trim()) improve.move(view.id, 'answer', { text }).catch((error) => say(messageOf(error)));
  });
  const interrupt = new AbortController();
  const detach = (): void => interrupt.abort();
  process.once('SIGINT', detach);
  try {
    return await improve.follow(view.id, { signal: interrupt.signal, until: (now) => !isAsking(now) });
  } finally {
    process.off('SIGINT', detach);
    input?.close();
    say('');
  }
}
