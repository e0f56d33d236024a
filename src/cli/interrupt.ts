import type { Attempt } from '../engine/context.js';
import { type Answer, type Call, EXIT } from './command.js';

/** Work that runs jobs from this process. They are detached, so Ctrl-C would not reach them by itself. */
export async function untilInterrupted(
  { say }: Call<unknown>,
  work: (attempt: Attempt) => Promise<Answer>,
): Promise<Answer> {
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => interrupt.abort());
  try {
    return await work({ signal: interrupt.signal, report: say });
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    const message = 'Interrupted. Nothing was changed.';
    return { json: { error: { code: 'interrupted', message } }, text: () => message, code: EXIT.interrupted };
  }
}
