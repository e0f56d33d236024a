import { writeAtomically } from '../../../base/files.js';
import { withoutSecrets } from '../../../base/safe-text.js';
import { oneLine } from '../../../base/text/plain.js';
import { bullets, guidance, quote, renderPrompt } from '../../../engine/prompts.js';
import { approves, reviewReply } from '../../../model/replies.js';
import type { Finding } from '../../../model/status/run.js';
import type { AgentResult, Turn } from '../../../model/turn.js';
import { planIdOf } from '../../../plan/ids.js';
import { issueOf } from '../../../plan/publishing.js';
import { filesAt } from '../../../system/git/repository.js';
import { safeFindings } from '../../execute/objections.js';
import { askPlanningAgent, findNote, keepNote, planningPrompt, quoteJson, readNote } from '../ask.js';
import { verifyCitations } from '../evidence.js';
import { describeBacklog } from '../folder.js';
import type { PlanningContext } from '../spec.js';
import { type Assignment, noteOf, readAssignment } from './assignment.js';
import { type Draft, PRIORITIES, plannerReply } from './draft.js';
import { anchorFaults, contractFaults, readBackFaults, scopeFaults } from './lint.js';
import { type Frame, renderPlan } from './render.js';

const MAX_OBJECTIONS = 15;

export interface Drafted {
  /** Why the planner will not write this plan. */
  blocked: string | null;
  objections: Finding[];
  /** A launcher that no person has chosen. */
  launcher: string[] | null;
}

export interface Judgement {
  approved: boolean;
  objections: Finding[];
}

/** The planner's draft of that round, and what code holds against it. Round 0 is the plan under review. */
export function draftPlan(
  context: PlanningContext,
  turn: Turn,
  key: string,
  round: number,
): Promise<AgentResult<Drafted>> {
  const assignment = readAssignment(context, key);
  const earlier = findNote<Draft>(context, noteOf(key, 'draft', round - 1));
  const objections = quoteJson(
    'objections',
    findNote<Judgement>(context, noteOf(key, 'judgement', round - 1))?.objections ?? [],
  );
  const briefing = (): Promise<string> => plannerPrompt(context, assignment, objections);
  return askPlanningAgent(context, turn, {
    role: 'planner',
    schema: plannerReply,
    briefing: earlier
      ? async () => `${await briefing()}\n\n## Your last draft\n\n${quoteJson('draft', earlier)}`
      : undefined,
    prompt: earlier ? () => renderPrompt('advisor/redraft', { objections }) : briefing,
    async keep({ blocked, plan }, secrets) {
      if (blocked?.trim() || !plan) return { blocked: oneLine(blocked ?? '', 1000), objections: [], launcher: null };
      const { verified, faults } = await verifyCitations(context, plan.excerpts.slice(0, 40), secrets);
      const draft = settle({ ...plan, excerpts: verified }, assignment, secrets);
      const found = [...faults, ...(await faultsOf(context, draft, assignment))]
        .slice(0, MAX_OBJECTIONS)
        .map(asObjection);
      keepNote(context, noteOf(key, 'draft', round), draft);
      keepNote(context, noteOf(key, 'judgement', round), { approved: false, objections: found } satisfies Judgement);
      writeAtomically(
        keptFile(context, key),
        renderPlan(withKnownLauncher(draft, assignment), frameOf(context, assignment)),
      );
      return { blocked: null, objections: found, launcher: hasNewLauncher(draft, assignment) ? draft.launcher : null };
    },
  });
}

/** A hostile reading of that round's text, by a critic who has not seen it being written. */
export function scrutinizeDraft(
  context: PlanningContext,
  turn: Turn,
  key: string,
  round: number,
): Promise<AgentResult<Judgement>> {
  const assignment = readAssignment(context, key);
  const { original } = assignment;
  const textOf = (): string =>
    original && round === 0
      ? original.text
      : renderPlan(readNote(context, noteOf(key, 'draft', round)), frameOf(context, assignment));
  return askPlanningAgent(context, turn, {
    role: 'plan critic',
    schema: reviewReply,
    prompt: async () =>
      renderPrompt('scrutiny', {
        plan: quote('plan', textOf()),
        guidance: await guidance(context),
        drift: `None: the plan is checked against this very commit. ${describeOrder(context, assignment)}`,
      }),
    keep(reply) {
      const judgement = { approved: approves(reply), objections: safeFindings(context, 'scrutiny', reply) };
      keepNote(context, noteOf(key, 'judgement', round), judgement);
      return judgement;
    },
  });
}

/** A new plan has no number until it is saved. */
export function frameOf({ spec }: PlanningContext, assignment: Assignment): Frame {
  const { original, environment, dependsOn = [], carried = [] } = assignment;
  return {
    id: original ? planIdOf(original.path) : null,
    base: spec.base,
    dependsOn,
    runsAfter: original?.plan.runsAfter ?? [],
    carried,
    kept: original?.plan.gates,
    issue: assignment.issue ?? issueOf(original?.text ?? ''),
    cacheScope: environment?.cacheScope ?? 'execution',
  };
}

/** With the launcher that its owner wrote, or with none. */
export function withKnownLauncher(draft: Draft, { environment }: Assignment): Draft {
  return { ...draft, launcher: environment?.launcher ?? ['env'] };
}

/** The latest draft as Markdown, for a person to take over. */
export function keptFile({ record }: PlanningContext, key: string): string {
  return record.path(`${noteOf(key, 'draft')}.md`);
}

export function asObjection(problem: string): Finding {
  const unplaced = { file: null, line: null, fix: '', survived: false };
  return { source: 'checks', severity: 'MAJOR', problem: oneLine(problem, 600), ...unplaced };
}

function hasNewLauncher(draft: Draft, assignment: Assignment): boolean {
  return JSON.stringify(draft.launcher) !== JSON.stringify(withKnownLauncher(draft, assignment).launcher);
}

/** What is not the planner's to change. */
function settle(draft: Draft, { original, environment }: Assignment, secrets: string[]): Draft {
  const plan = withoutSecrets(original?.plan ?? null, secrets);
  const explained = draft.departures.map(({ anchor }) => anchor);
  const stops = plan?.stopConditions.filter((condition) => !explained.includes(condition)) ?? [];
  const isUsual = draft.launcher.join() === 'env' || !draft.launcher.length;
  return {
    ...draft,
    title: oneLine(plan?.title ?? draft.title, 200),
    priority: PRIORITIES[plan?.priority ?? -1] ?? draft.priority,
    launcher: isUsual ? (environment?.launcher ?? ['env']) : draft.launcher,
    stopConditions: [...stops, ...draft.stopConditions],
    departures: plan ? draft.departures : [],
  };
}

async function faultsOf(context: PlanningContext, draft: Draft, assignment: Assignment): Promise<string[]> {
  const { original, needs, dependsOn = [] } = assignment;
  const files = needs.length || dependsOn.length ? null : await filesAt(context.repository, context.spec.base);
  return [
    ...contractFaults(draft, context.spec.needsSetup),
    ...scopeFaults(draft, files),
    ...(original ? anchorFaults(draft, original.plan) : []),
    ...readBackFaults(draft, frameOf(context, assignment)),
  ];
}

function plannerPrompt(context: PlanningContext, assignment: Assignment, objections: string): Promise<string> {
  const { brief, original } = assignment;
  const { setup, gates } = context.spec.settings;
  return planningPrompt(context, 'plan', {
    brief: original ? renderPrompt('advisor/review', { plan: brief, objections }) : brief,
    order: describeOrder(context, assignment),
    configured: quoteJson('configuration', { setup, gates }),
    backlog: describeBacklog(context),
  });
}

function describeOrder(context: PlanningContext, { needs, dependsOn = [] }: Assignment): string {
  const earlier = [...dependsOn.map((id) => `Plan ${id}`), ...needs.map((key) => readAssignment(context, key).title)];
  if (!earlier.length) return 'It builds on no other plan.';
  return `It will run on top of this work, which the checkout may not have yet:\n\n${quote('earlier', bullets(earlier))}`;
}
