import { createInterface } from 'node:readline/promises';
import { Refusal } from '../base/errors.js';
import type { View } from '../client/status.js';
import type { Call } from './command.js';
import type { Question, Reply } from './questions.js';
import { timeIn } from './render/format.js';
import { styleFor } from './render/style.js';

export function canPrompt({ json }: Call<unknown>): boolean {
  return !json && !!process.stdin.isTTY && !!process.stderr.isTTY;
}

export function showQuestion({ retryAt, next }: View, { lines }: Question): void {
  const deadline = retryAt ? [`Without an answer by ${timeIn(retryAt)}, the default is taken.`] : [];
  const shown = lines(styleFor(process.stderr));
  const elsewhere = shown.some((line) => line.startsWith('To answer')) ? [] : [`From another terminal, run: ${next}`];
  process.stderr.write(`${[...shown, ...elsewhere, ...deadline].join('\n')}\n`);
}

/** Returns true once the question is settled, here, elsewhere or by its deadline, and false if the person leaves. */
export async function ask({ improve, say }: Call<unknown>, view: View, question: Question): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const over = new AbortController();
  const read = async (): Promise<Reply> => {
    const reply = question.read((await terminal.question(question.prompt, { signal: over.signal })).trim());
    if ('move' in reply) return reply;
    say(reply.fault);
    return read();
  };
  try {
    const reply = await Promise.race([
      read(),
      new Promise<false>((resolve) => terminal.once('close', () => resolve(false))),
      improve.follow(view.id, { from: view.revision + 1, signal: over.signal, until: () => true }).then(() => true),
    ]);
    if (typeof reply === 'boolean') return reply;
    await improve.move(view.id, reply.move, { text: reply.text });
    return true;
  } catch (error) {
    // The deadline may pass between the keystroke and the move.
    if (error instanceof Refusal && (await improve.status(view.id)).revision > view.revision) return true;
    if (error instanceof Error && error.name === 'AbortError') return false;
    throw error;
  } finally {
    over.abort();
    terminal.close();
    say('');
  }
}
