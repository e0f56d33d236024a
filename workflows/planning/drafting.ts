import { MAX_DRAFTS, type PlanResult } from '../../src/model/status/planning.js';
import type { Finding } from '../../src/model/status/run.js';
import { summaryOf } from '../../src/model/web-ui-text.js';
import { type Agents, inconclusiveAs } from '../agents.js';
import type { Ending } from '../session.js';
import type { Planning } from './session.js';

const MAX_REVIEWS = 2;

/** One plan on its way to READY or BLOCKED. */
export interface Drafting {
  plan: PlanResult;
  next: 'draft' | 'scrutiny' | 'save' | 'shelve';
  /** Of the latest draft. The text of a plan under review is round 0. */
  round: number;
  reviews: number;
  thread: string | null;
  objections: Finding[];
  launcher: string[] | null;
  /** Why it is shelved, and whether that is the plan's own fault. */
  block: { detail: string; onItsMerits: boolean; asks?: boolean } | null;
}

/**
 * Takes these plans, side by side, to the point where each can be saved or must be shelved.
 *
 *   draft → code's checks → scrutiny → save
 *     └──────── objections ────┘ at most three drafts and two reviews
 */
export async function converge(planning: Planning, plans: PlanResult[]): Promise<Drafting[]> {
  const agents = planning.agents();
  const all = await Promise.all(plans.map((plan) => begin(planning, plan)));
  const due = (next: Drafting['next']): Drafting[] => all.filter((drafting) => drafting.next === next);
  while (due('draft').length || due('scrutiny').length) {
    if (due('draft').length) await draft(planning, agents, due('draft'));
    if (due('scrutiny').length) await scrutinize(planning, agents, due('scrutiny'));
  }
  return all;
}

async function begin({ session }: Planning, plan: PlanResult): Promise<Drafting> {
  const exists = plan.path !== null;
  const objections = exists ? await session.step('Check the plan', (on) => on.inspectPlan(plan.key)) : [];
  const next = exists && !objections.length ? 'scrutiny' : 'draft';
  return { plan, next, round: 0, reviews: 0, thread: null, objections, launcher: null, block: null };
}

async function draft({ session }: Planning, agents: Agents, due: Drafting[]): Promise<void> {
  session.enter('planning');
  const { answers, ending } = await agents.ask(
    due.map(({ plan, round, thread }) => ({
      summary: `Planner: ${summaryOf(plan.title)}`,
      name: `${plan.key}-planner`,
      thread,
      reasons: inconclusiveAs('plan_inconclusive'),
      start: (on, turn) => on.draftPlan(turn, plan.key, round + 1),
    })),
  );
  for (const [index, drafting] of due.entries()) {
    const answer = answers[index];
    if (!answer) {
      giveUp(drafting, ending);
      continue;
    }
    const { blocked, objections, launcher } = answer.reply;
    Object.assign(drafting, { round: drafting.round + 1, thread: answer.thread, objections, launcher });
    if (blocked !== null)
      Object.assign(drafting, { next: 'shelve', block: { detail: blocked, onItsMerits: true, asks: true } });
    else if (objections.length) sendBack(drafting);
    else drafting.next = 'scrutiny';
  }
}

async function scrutinize({ session }: Planning, agents: Agents, due: Drafting[]): Promise<void> {
  session.enter('scrutinizing');
  const { answers, ending } = await agents.ask(
    due.map(({ plan, round }) => ({
      summary: `Plan critic: ${summaryOf(plan.title)}`,
      name: `${plan.key}-critic`,
      reasons: inconclusiveAs('review_inconclusive'),
      start: (on, turn) => on.scrutinizeDraft(turn, plan.key, round),
    })),
  );
  for (const [index, drafting] of due.entries()) {
    const judgement = answers[index]?.reply;
    drafting.reviews++;
    drafting.objections = judgement?.objections ?? [];
    if (!judgement) giveUp(drafting, ending);
    else if (judgement.approved) drafting.next = 'save';
    else sendBack(drafting);
  }
}

function sendBack(drafting: Drafting): void {
  if (drafting.reviews >= MAX_REVIEWS) shelve(drafting, 'Objections remain after the second review.');
  else if (drafting.round >= MAX_DRAFTS) shelve(drafting, 'Objections remain after the third draft.');
  else drafting.next = 'draft';
}

function giveUp(drafting: Drafting, ending: Ending | null): void {
  shelve(drafting, String(ending?.detail), false);
}

function shelve(drafting: Drafting, detail: string, onItsMerits = true): void {
  drafting.next = 'shelve';
  drafting.block = { detail, onItsMerits };
}
