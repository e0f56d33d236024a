import { writeAtomically } from '../../../base/files.js';
import { withoutSecrets } from '../../../base/safe-text.js';
import { oneLine, plainWords } from '../../../base/text/plain.js';
import { renderPrompt } from '../../../engine/prompts.js';
import { approves, reviewReply } from '../../../model/replies.js';
import { MAX_DRAFTS } from '../../../model/status/planning.js';
import type { Finding } from '../../../model/status/run.js';
import type { AgentResult, Turn } from '../../../model/turn.js';
import { planIdOf } from '../../../plan/ids.js';
import { issueOf } from '../../../plan/publishing.js';
import { filesAt } from '../../../system/git/repository.js';
import { safeFindings } from '../../../work/run/objections.js';
import { askPlanningAgent, findNote, keepNote, quoteJson, readNote } from '../ask.js';
import { repositoryPath, verifyCitations } from '../evidence.js';
import type { PlanningContext } from '../spec.js';
import { type Assignment, noteOf, readAssignment } from './assignment.js';
import { criticPrompt, plannerPrompt } from './briefing.js';
import { corrected, correctionReply, type Draft, PRIORITIES, plannerReply } from './draft.js';
import { anchorFaults, contractFaults, readBackFaults, scopeFaults } from './lint.js';
import { anchorsOf, type Frame, renderPlan } from './render.js';
import { PROVES_NOTHING, passesBeforeTheWork } from './trial.js';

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
  return askPlanningAgent<{ blocked: string | null; plan: object | null }, Drafted>(context, turn, {
    role: 'planner',
    schema: earlier ? correctionReply : plannerReply,
    briefing: earlier
      ? async () => `${await briefing()}\n\n## Your last draft\n\n${quoteJson('draft', earlier)}`
      : undefined,
    prompt: earlier ? () => renderPrompt('advisor/redraft', { objections }) : briefing,
    async keep({ blocked, plan: given }, secrets) {
      if (blocked?.trim()) return { blocked: oneLine(blocked, 1000), objections: [], launcher: null };
      const plan = corrected(earlier, given);
      const { verified, faults } = await verifyCitations(context, plan.excerpts.slice(0, 40), secrets);
      const draft = settle({ ...plan, excerpts: verified }, assignment, secrets);
      faults.push(...(await faultsOf(context, draft, assignment)));
      if (!faults.length && (await shouldProveMore(context, draft, assignment, round))) faults.push(PROVES_NOTHING);
      const found = faults.slice(0, MAX_OBJECTIONS).map(asObjection);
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
    mayRestate: false,
    prompt: () => {
      const ofACritic = objectionsBefore(context, key, round).filter(({ source }) => source === 'scrutiny');
      return criticPrompt(context, assignment, textOf(), ofACritic);
    },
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
    original: original?.text,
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
  const explained = anchorsOf(draft).map(plainWords);
  const stops = [...(plan?.stopConditions ?? []), ...draft.stopConditions];
  const asGitSpells = <T extends { path: string }>(entry: T): T => ({
    ...entry,
    path: repositoryPath(entry.path) ?? entry.path,
  });
  const isUsual = draft.launcher.join() === 'env' || !draft.launcher.length;
  return {
    ...draft,
    title: oneLine(plan?.title ?? draft.title, 200),
    priority: PRIORITIES[plan?.priority ?? -1] ?? draft.priority,
    launcher: isUsual ? (environment?.launcher ?? ['env']) : draft.launcher,
    inScope: draft.inScope.map(asGitSpells),
    outOfScope: draft.outOfScope.map(asGitSpells),
    stopConditions: [...new Set(stops)].filter((condition) => !explained.includes(plainWords(condition))),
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

/** It is asked once, and never of the last draft: some sound work, such as a refactoring, has no check that fails first. */
async function shouldProveMore(
  context: PlanningContext,
  draft: Draft,
  assignment: Assignment,
  round: number,
): Promise<boolean> {
  const { key } = assignment;
  const wasAsked = objectionsBefore(context, key, round).some(({ problem }) => problem === PROVES_NOTHING);
  if (wasAsked || round >= MAX_DRAFTS) return false;
  return passesBeforeTheWork(context, `${key}-trial-${round}`, draft, assignment, frameOf(context, assignment));
}

function objectionsBefore(context: PlanningContext, key: string, round: number): Finding[] {
  const judgements = Array.from({ length: round }, (_, at) =>
    findNote<Judgement>(context, noteOf(key, 'judgement', at)),
  );
  return judgements.flatMap((judgement) => judgement?.objections ?? []);
}
