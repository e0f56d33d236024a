// The steps of a convergence. Each reads one ledger from the record and writes the next, so each can be repeated.

import { readJson, writeJson } from '../../../base/files.js';
import { mapStrings, safeText } from '../../../base/safe-text.js';
import { oneLine } from '../../../base/text/plain.js';
import { digest } from '../../../engine/agent.js';
import type { StepContext } from '../../../engine/context.js';
import { guidance } from '../../../engine/guidance.js';
import { askAboutTree } from '../../../engine/pinned-tree.js';
import { bullets, quote, renderPrompt } from '../../../engine/prompts.js';
import type { Question } from '../../../model/status/refine.js';
import type { AgentResult, Turn } from '../../../model/turn.js';
import { cleanNewLines, installRefined, keepRefined } from '../plan-file.js';
import type { ConvergeSpec } from './admit.js';
import { advance } from './advance.js';
import { contractFaults, isStalled, unmetChecks } from './closure.js';
import { isAdditionDue, type Ledger, lensOf, settleQuestion } from './ledger.js';
import { type Halt, renderDraft, renderFindings, renderPlan } from './render.js';
import { type PassReply, passReply } from './reply.js';

const MAX_CHECKS_IN_HISTORY = 8;
const MAX_OPTIONS = 6;
const RECALLED_ROUNDS = 10;

type ConvergeContext = StepContext<ConvergeSpec>;

/** The bounded part of a ledger, for the workflow. */
export interface PassResult {
  unmet: string[];
  stalled: boolean;
  question: Question | null;
}

export interface Written {
  savedAt: string | null;
  /** Why the text is in the record and not in the plan's place. */
  whyKept: 'edited' | 'incomplete' | 'cancelled' | null;
}

export async function runPass(
  context: ConvergeContext,
  turn: Turn,
  iteration: number,
): Promise<AgentResult<PassResult>> {
  const before = ledgerAt(context, iteration - 1);
  const converger = {
    role: 'plan converger',
    schema: passReply,
    mayRestate: true,
    prompt: () => promptFor(context, before),
  };
  return digest(await askAboutTree(context, turn, converger), (reply) => {
    const after = advance(before, cleaned(context, reply));
    writeJson(ledgerPath(context, iteration), after);
    const unmet = unmetChecks(after).slice(0, MAX_CHECKS_IN_HISTORY);
    return { unmet: unmet.map((check) => brief(context, check)), stalled: isStalled(after), question: after.question };
  });
}

/** Locks the answer to that pass's question, or with null its default, and returns it. */
export function lockAnswer(context: ConvergeContext, iteration: number, answer: string | null): string {
  const ledger = settleQuestion(ledgerAt(context, iteration), answer && safeText(context, answer, 4000));
  writeJson(ledgerPath(context, iteration), ledger);
  return brief(context, ledger.decisions.at(-1)?.answer ?? '');
}

/**
 * Writes the best plan so far: that of the latest pass which left the contract's form whole.
 * If none did, or the owner cancelled, the text goes only to the record.
 */
export function writeBestPlan(context: ConvergeContext, iteration: number, halt: Halt): Written {
  const start = context.spec.ledger.iteration;
  if (iteration === start) return { savedAt: null, whyKept: null };
  let best = iteration;
  while (best > start && contractFaults(ledgerAt(context, best)).length) best--;
  const kept = keepRefined(context, renderPlan(ledgerAt(context, best > start ? best : iteration), halt));
  if (halt.reason === 'user_requested') return { savedAt: kept, whyKept: 'cancelled' };
  if (best === start) return { savedAt: kept, whyKept: 'incomplete' };
  const savedAt = installRefined(context);
  return { savedAt, whyKept: savedAt === kept ? 'edited' : null };
}

async function promptFor(context: ConvergeContext, ledger: Ledger): Promise<string> {
  const { draft, findings, decisions, rounds, request, strictness } = ledger;
  const iteration = ledger.iteration + 1;
  const recent = rounds
    .slice(-RECALLED_ROUNDS)
    .map((round) => `Pass ${round.iteration}: ${round.touched.length ? round.change : 'no change'}`);
  return renderPrompt('refine/converge', {
    iteration: String(iteration),
    strictness,
    today: new Date().toISOString().slice(0, 10),
    lens: renderPrompt(`refine/lenses/${lensOf(iteration)}`, {}),
    addition: isAdditionDue(ledger) ? renderPrompt('refine/addition', {}) : 'Leave `addition` null in this pass.',
    request: request ? quote('request', request) : 'Nothing beyond the plan itself.',
    decisions: quote('decisions', bullets(decisions.map(({ id, question, answer }) => `${id}: ${question} ${answer}`))),
    gates: quote('checks', bullets(unmetChecks(ledger).slice(0, 100))),
    findings: quote('findings', renderFindings(findings)),
    rounds: quote('passes', bullets(recent)),
    guidance: await guidance(context),
    plan: quote('plan', renderDraft(draft)),
  });
}

/** Every string of the reply without secrets, before any of it is kept. */
function cleaned(context: ConvergeContext, reply: PassReply): PassReply {
  const { question, ...rest } = mapStrings(reply, (value, key) => {
    const text = value.replace(/\r\n?/g, '\n');
    return key === 'body' ? cleanNewLines(context, text) : safeText(context, text, 2000);
  });
  const options = question?.options.slice(0, MAX_OPTIONS).map((option) => brief(context, option)) ?? [];
  return { ...rest, question: question && { ...question, options } };
}

function brief(context: ConvergeContext, text: string): string {
  return oneLine(safeText(context, text), 300);
}

function ledgerAt(context: ConvergeContext, iteration: number): Ledger {
  const ledger =
    iteration === context.spec.ledger.iteration
      ? context.spec.ledger
      : readJson<Ledger>(ledgerPath(context, iteration));
  if (!ledger) throw new Error(`Pass ${iteration} is not in the record.`);
  return ledger;
}

function ledgerPath({ record }: ConvergeContext, iteration: number): string {
  return record.path('passes', `${Number(iteration)}.json`);
}
