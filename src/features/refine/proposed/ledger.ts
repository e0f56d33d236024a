import type { Question, Strictness } from '../../../model/status/refine.js';
import { checkLogs } from './checks/logs.js';
import { LOGS, MARKER } from './contract.js';
import { type Draft, splitPlan } from './draft.js';
import { Proposal } from './entries.js';
import { inheritedFindings } from './findings.js';
import type { PassReply, PlanFinding, Removal } from './reply.js';

/** Pass N looks through lens N, round and round. */
export const LENSES = ['baseline', 'architecture', 'operability', 'verification', 'closure'] as const;
export type Lens = (typeof LENSES)[number];

/** All that code knows after a pass. The plan's text is made from it, and the next pass starts from it. */
export interface Ledger {
  strictness: Strictness;
  request: string | null;
  iteration: number;
  original: Draft;
  /** The logs that the input came with, if they were sound. */
  inherited: Record<string, string>;
  draft: Draft;
  rounds: PassRecord[];
  findings: PlanFinding[];
  removals: Removal[];
  rewriteJustification: string | null;
  addition: PassReply['addition'];
  /** Of the last pass alone: its press, if it was a sound one; its question; and what code refused of it. */
  press: PassReply['press'];
  question: Question | null;
  refused: string[];
  decisions: Decision[];
}

export interface PassRecord extends Pick<PassReply, 'whatWeDid' | 'targetOutcome' | 'change' | 'evidence'> {
  iteration: number;
  hash: string;
  /** The sections whose text code found changed. */
  touched: string[];
  /** It was critiqued in full, gave evidence, had nothing refused, found no new error and left none open. */
  clean: boolean;
  newErrors: number;
  blockingErrors: number;
  openRisks: number;
}

/** The settled answer to a question. */
export interface Decision {
  id: string;
  question: string;
  answer: string;
  byOwner: boolean;
}

export interface Opening extends Pick<Ledger, 'strictness' | 'request' | 'iteration'> {
  /** For a draft that has none. */
  title: string;
}

/** The count goes on from the plan's own marker; without one, from the number that the owner gave. */
export function openLedger(text: string, { title, ...opening }: Opening): Ledger {
  const { draft, kept } = splitPlan(text, title);
  const marker = MARKER.exec(text)?.[1];
  const plan = new Proposal(text);
  const hasSoundLogs = marker && LOGS.every((log) => kept.get(log)) && ![...checkLogs(plan)].length;
  return {
    ...opening,
    iteration: marker ? Number(marker) : opening.iteration,
    original: draft,
    inherited: hasSoundLogs ? Object.fromEntries(LOGS.map((log) => [log, String(kept.get(log))])) : {},
    draft,
    rounds: [],
    findings: inheritedFindings(plan),
    removals: [],
    rewriteJustification: null,
    addition: null,
    press: null,
    question: null,
    refused: [],
    decisions: [],
  };
}

export function lensOf(iteration: number): Lens {
  return LENSES[(iteration - 1) % LENSES.length] as Lens;
}

export function isQuiet(round: PassRecord | undefined): boolean {
  return !!round && round.clean && !round.touched.length && !round.openRisks;
}

/** The one creative addition is asked for when the plan looks finished and four lenses have been through it. */
export function isAdditionDue({ addition, rounds }: Ledger): boolean {
  return !addition && rounds.length >= LENSES.length - 1 && isQuiet(rounds.at(-1));
}

export function cleanRounds({ rounds }: Ledger): number {
  return rounds.length - 1 - rounds.findLastIndex(({ clean }) => !clean);
}

export function openFindings({ findings }: Pick<Ledger, 'findings'>, type: PlanFinding['type']): PlanFinding[] {
  return findings.filter((finding) => finding.type === type && finding.status === 'open');
}

/** Settles the last pass's question. A number picks an option, and no answer takes the recommended one. */
export function settleQuestion(ledger: Ledger, given: string | null): Ledger {
  if (!ledger.question) return ledger;
  const { text, options, recommended } = ledger.question;
  const answer = given === null ? recommended : (/^\d+$/.test(given) && options[Number(given) - 1]) || given;
  const decision = { id: `Q${ledger.iteration}`, question: text, answer, byOwner: given !== null };
  return { ...ledger, question: null, decisions: [...ledger.decisions, decision] };
}
