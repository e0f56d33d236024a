import { createInterface } from 'node:readline/promises';
import { DEFAULT_WAIT_MINUTES, readChoice, topFindings } from '../advisor/choice.js';
import { type AdvisorStatus, type Audit, isAsking } from '../advisor/status.js';
import type { AdvisorView } from '../client/advisor/start.js';
import { Refusal } from '../errors.js';
import { isSettled, type Move } from '../run/status.js';
import { plain } from '../text/plain.js';
import { type Answer, type Call, EXIT } from './command.js';
import { exitCodeOf, type FollowFlags, statusAnswer, watch } from './following.js';
import { auditLines } from './render/advisor.js';
import { Progress } from './render/progress.js';
import { styleFor } from './render/style.js';

export interface AdvisorFlags extends FollowFlags {
  unattended?: boolean;
  wait?: number;
  ask?: boolean;
}

/** A person's move, or why there is none: they pressed Ctrl-C, or the question was settled from elsewhere. */
type Reply = { move: Move; text?: string } | 'left' | 'overtaken';

/** The flags as the library takes them. Only here is it known whether someone is at a terminal. */
export function requestFrom<Flags extends AdvisorFlags>(call: Call<Flags>): Omit<Flags, 'detach' | 'ask'> {
  const { detach: _, ask, ...request } = call.options;
  const isThere = ask || (canPrompt(call) && !call.options.unattended);
  return { ...request, wait: call.options.wait ?? (isThere ? DEFAULT_WAIT_MINUTES : 0) };
}

/** Follows the advisor, puts its questions to the person at the terminal, and then follows its batch, if it has one. */
export async function followAdvisor(call: Call<AdvisorFlags>, started: AdvisorView): Promise<Answer> {
  const { improve } = call;
  if (call.options.detach) return statusAnswer(started);
  const progress = call.json ? null : new Progress();
  const hasNews = (view: AdvisorStatus): boolean => isSettled(view) || isAsking(view) || view.batch !== null;

  let view = await followUntil(call, started, hasNews, progress);
  while (isAsking(view)) {
    const reply = canPrompt(call) ? await ask(call, view) : 'left';
    if (reply === 'left') return { ...statusAnswer(view), code: EXIT.waiting };
    if (reply !== 'overtaken') await improve.move(view.id, reply.move, { text: reply.text }).catch(unlessOvertaken);
    view = await followUntil(call, { ...view, revision: view.revision + 1 }, hasNews, progress);
  }

  const batch = view.batch ? await watch(call, await improve.status(view.batch)) : null;
  if (batch?.phase === 'finished') view = await followUntil(call, view, isSettled, null);
  if (!isSettled(view)) {
    call.say('Detached. The run goes on.');
    return { ...statusAnswer(view), code: EXIT.interrupted };
  }
  // The batch says how it went and what comes next.
  const shown = batch ? [{ ...view, detail: null, next: null }, batch] : [view];
  const text = (): string => shown.map((part) => statusAnswer(part).text()).join('\n\n');
  return { json: view, text, code: exitCodeOf(batch ?? view, call.coordinator) };
}

function canPrompt({ json }: Call<unknown>): boolean {
  return !json && !!process.stdin.isTTY && !!process.stderr.isTTY;
}

/** Ctrl-C ends the following early. */
async function followUntil(
  { improve }: Call<unknown>,
  { id, revision }: AdvisorView,
  until: (view: AdvisorStatus) => boolean,
  progress: Progress | null,
): Promise<AdvisorView> {
  const interrupt = new AbortController();
  const detach = (): void => interrupt.abort();
  process.once('SIGINT', detach);
  try {
    return (await improve.follow(id, {
      from: revision,
      signal: interrupt.signal,
      until: (view) => until(view as AdvisorView),
      onStatus: (view) => isAsking(view) || progress?.show(view),
    })) as AdvisorView;
  } finally {
    process.off('SIGINT', detach);
    progress?.close();
  }
}

async function ask({ improve, say }: Call<unknown>, view: AdvisorView): Promise<Reply> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const over = new AbortController();
  const read = (prompt: string): Promise<string> => terminal.question(prompt, { signal: over.signal });
  try {
    return await Promise.race([
      view.reason === 'choice' && view.audit ? pick(view, view.audit, read) : confirm(view, read),
      new Promise<Reply>((resolve) => terminal.once('close', () => resolve('left'))),
      improve
        .follow(view.id, { from: view.revision + 1, signal: over.signal, until: () => true })
        .then((): Reply => 'overtaken'),
    ]).catch((error: Error): Reply => {
      if (error.name === 'AbortError') return 'left';
      throw error;
    });
  } finally {
    over.abort();
    terminal.close();
    say('');
  }
}

async function pick({ retryAt }: AdvisorView, audit: Audit, read: (prompt: string) => Promise<string>): Promise<Reply> {
  const style = styleFor(process.stderr);
  const top = topFindings(audit).join(',') || 'none';
  const deadline = retryAt
    ? ` Without an answer by ${new Date(retryAt).toLocaleTimeString()}, that is the choice.`
    : '';
  const hint = style.dim(`Type numbers such as 1,3 or 2-4, all or none. Enter takes ${top}.${deadline}`);
  process.stderr.write(`${auditLines(audit, style).join('\n')}\n\n${hint}\n`);
  for (;;) {
    const text = (await read('Which findings should become plans? ')).trim() || top;
    const choice = readChoice(text, audit);
    if ('numbers' in choice) return { move: 'answer', text };
    process.stderr.write(`${style.yellow(choice.fault)}\n`);
  }
}

async function confirm({ detail }: AdvisorView, read: (prompt: string) => Promise<string>): Promise<Reply> {
  process.stderr.write(`${plain(detail ?? '')}\n`);
  return { move: /^y(es)?$/i.test((await read('Approve? [y/N] ')).trim()) ? 'approve' : 'reject' };
}

/** The deadline may pass between the keystroke and the move. */
function unlessOvertaken(error: unknown): void {
  if (!(error instanceof Refusal && error.code === 'refused')) throw error;
}
