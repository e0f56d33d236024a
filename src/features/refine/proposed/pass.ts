// The steps of a convergence. Each reads one ledger from the record and writes the next, so each can be repeated.

import { readJson, writeJson } from '../../../base/files.js';
import { oneLine } from '../../../base/text/plain.js';
import { type AgentResult, digest, type Turn } from '../../../engine/agent.js';
import { type Run, summarise } from '../../../engine/context.js';
import { bullets, guidance, quote, renderPrompt } from '../../../engine/prompts.js';
import { askReader } from '../../../engine/reader.js';
import type { Question } from '../../../model/status/refine.js';
import { cleanNewLines, installRefined, keepRefined } from '../plan-file.js';
import type { ConvergeSpec } from './admit.js';
import { advance } from './advance.js';
import { contractFaults, isStalled, unmetGates } from './closure.js';
import { isAdditionDue, type Ledger, lensOf, settleQuestion } from './ledger.js';
import { type Halt, renderDraft, renderFindings, renderPlan } from './render.js';
import { type PassReply, passReply } from './reply.js';

const MAX_GATES_IN_HISTORY = 8;
const MAX_OPTIONS = 6;
const RECALLED_ROUNDS = 10;

type ConvergeRun = Run<ConvergeSpec>;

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

export async function runPass(run: ConvergeRun, turn: Turn, iteration: number): Promise<AgentResult<PassResult>> {
  const before = ledgerAt(run, iteration - 1);
  const reader = { role: 'plan converger', schema: passReply, prompt: () => promptFor(run, before) };
  return digest(await askReader(run, turn, reader), (reply) => {
    const after = advance(before, cleaned(run, reply));
    writeJson(ledgerPath(run, iteration), after);
    const unmet = unmetGates(after).slice(0, MAX_GATES_IN_HISTORY);
    return { unmet: unmet.map((gate) => brief(run, gate)), stalled: isStalled(after), question: after.question };
  });
}

/** Locks the answer to that pass's question, or with null its default, and returns it. */
export function lockAnswer(run: ConvergeRun, iteration: number, answer: string | null): string {
  const ledger = settleQuestion(ledgerAt(run, iteration), answer && summarise(run, answer, 4000));
  writeJson(ledgerPath(run, iteration), ledger);
  return brief(run, ledger.decisions.at(-1)?.answer ?? '');
}

/**
 * Writes the best plan so far: that of the latest pass which left the contract's form whole.
 * If none did, or the owner cancelled, the text goes only to the record.
 */
export function writeBestPlan(run: ConvergeRun, iteration: number, halt: Halt): Written {
  const start = run.spec.ledger.iteration;
  if (iteration === start) return { savedAt: null, whyKept: null };
  let best = iteration;
  while (best > start && contractFaults(ledgerAt(run, best)).length) best--;
  const kept = keepRefined(run, renderPlan(ledgerAt(run, best > start ? best : iteration), halt));
  if (halt.reason === 'user_requested') return { savedAt: kept, whyKept: 'cancelled' };
  if (best === start) return { savedAt: kept, whyKept: 'incomplete' };
  const savedAt = installRefined(run);
  return { savedAt, whyKept: savedAt === kept ? 'edited' : null };
}

async function promptFor(run: ConvergeRun, ledger: Ledger): Promise<string> {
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
    gates: quote('gates', bullets(unmetGates(ledger).slice(0, 100))),
    findings: quote('findings', renderFindings(findings)),
    rounds: quote('passes', bullets(recent)),
    guidance: await guidance(run),
    plan: quote('plan', renderDraft(draft)),
  });
}

/** Every string of the reply without secrets, before any of it is kept. */
function cleaned(run: ConvergeRun, reply: PassReply): PassReply {
  const clean = (key: string, value: unknown): unknown => {
    if (typeof value !== 'string') return value;
    const text = value.replace(/\r\n?/g, '\n');
    return key === 'body' ? cleanNewLines(run, text) : summarise(run, text, 2000);
  };
  const { question, ...rest }: PassReply = JSON.parse(JSON.stringify(reply), clean);
  const options = question?.options.slice(0, MAX_OPTIONS).map((option) => brief(run, option)) ?? [];
  return { ...rest, question: question && { ...question, options } };
}

function brief(run: ConvergeRun, text: string): string {
  return oneLine(summarise(run, text), 300);
}

function ledgerAt(run: ConvergeRun, iteration: number): Ledger {
  const ledger =
    iteration === run.spec.ledger.iteration ? run.spec.ledger : readJson<Ledger>(ledgerPath(run, iteration));
  if (!ledger) throw new Error(`Pass ${iteration} is not in the record.`);
  return ledger;
}

function ledgerPath({ record }: ConvergeRun, iteration: number): string {
  return record.path('passes', `${Number(iteration)}.json`);
}
