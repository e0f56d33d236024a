import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../../base/errors.js';
import { entryAt } from '../../../base/files.js';
import { redact } from '../../../base/secrets.js';
import { listOf, oneLine } from '../../../base/text/plain.js';
import type { Project } from '../../../engine/project.js';
import { quote, quoteDiff } from '../../../engine/prompts.js';
import { traitsOf } from '../../../model/commands.js';
import { commandFor } from '../../../model/moves.js';
import type { PlanResult } from '../../../model/status/planning.js';
import { type Finding, NO_PLAN_FILE, type PlanName, type RunStatus } from '../../../model/status/run.js';
import type { AgentResult, Turn } from '../../../model/turn.js';
import { wholePathOf } from '../../../plan/part-path.js';
import type { Environment } from '../../../plan/types.js';
import { updateIndex } from '../../../system/backlog/index-file.js';
import { RunRecord } from '../../../system/store/records.js';
import { roundPath } from '../../../work/run/evidence.js';
import type { PlanSpec } from '../../../work/run/spec.js';
import type { Work } from '../admit.js';
import { askPlanningAgent, findNote, keepNote, planningPrompt, quoteJson, readNote } from '../ask.js';
import { describeBacklog, listPlan } from '../folder.js';
import type { PlanningContext } from '../spec.js';
import { keepAssignment, noteOf } from './assignment.js';
import type { Saved } from './save.js';
import { asObjection } from './write.js';

const MOST_PARTS = 6;

/** A plan that used both of its rounds, as its run had it. */
export interface Capped {
  plan: PlanName;
  text: string;
  dependsOn: string[];
  environment: Environment;
  /** What still stood after the last round. */
  findings: Finding[];
  /** The file that holds the last round's change. */
  diff?: string;
}

export interface Split {
  /** None if the plan is retired. */
  parts: PlanResult[];
  reason: string;
}

const splitterReply = z
  .object({
    nonce: z.string(),
    decision: z.enum(['SPLIT', 'RETIRE']),
    reason: z.string(),
    parts: z.array(
      z.object({ title: z.string(), goal: z.string(), carries: z.array(z.int()), needs: z.array(z.int()) }),
    ),
  })
  // One part would be the same plan, sent through a third round.
  .refine(({ decision, parts }) => decision === 'RETIRE' || (parts.length >= 2 && parts.length <= MOST_PARTS), {
    path: ['parts'],
    error: `a split needs 2 to ${MOST_PARTS} parts`,
  });

/** `improve reconcile --split ID`. */
export function splitWork({ home, backlog }: Project, run: RunStatus): Work {
  if (run.reason !== 'round_cap') {
    const state = [run.phase, run.reason ?? run.outcome].filter(Boolean).join(', ');
    const next = run.next ? `To continue, run: ${run.next}` : 'Name a run that is blocked with round_cap.';
    throw new Refusal('refused', `Only a plan that failed both rounds is split, and ${run.id} is ${state}. ${next}`);
  }
  if (run.plan.path === NO_PLAN_FILE || !traitsOf(run).commits || run.earlierCheckpoint)
    throw new Refusal('refused', `${run.id} has no plan of its own to split. To continue, run: ${run.next}`);
  if (new RunRecord(home, run.id).spec<PlanSpec>().plan.tasks) {
    const inParts = `${commandFor('execute', wholePathOf(run.plan.path))} --parts --again`;
    throw new Refusal('refused', `Another tool's plan is never rewritten. To run it in smaller steps, run: ${inParts}`);
  }
  const row = backlog.rowOf(run.plan.path);
  if (row?.status === 'REJECTED' || row?.status === 'DONE') {
    throw new Refusal('refused', `Plan ${run.plan.id} is ${row.cell} already. To split it anyway, mark it BLOCKED.`);
  }
  const record = new RunRecord(home, run.id);
  const spec = record.spec<PlanSpec>();
  const { dependsOn } = backlog.ordering(spec);
  const capped: Capped = {
    plan: run.plan,
    text: redact(spec.text),
    dependsOn,
    environment: spec.plan.environment,
    findings: survivorsOf(run),
    diff: roundPath(record, run.rounds.at(-1)?.name ?? '1', 'candidate.diff'),
  };
  return { kind: 'split', title: `Split of ${run.plan.path}`, capped };
}

export function dividePlan(context: PlanningContext, turn: Turn): Promise<AgentResult<Split>> {
  const { text, findings, dependsOn, environment, diff } = context.spec.capped as Capped;
  const numbered = findings.map((finding, index) => ({ number: index + 1, ...finding }));
  return askPlanningAgent(context, turn, {
    role: 'splitter',
    schema: splitterReply,
    readable: diff ? [dirname(diff)] : [],
    prompt: async () =>
      planningPrompt(context, 'split', {
        plan: quote('plan', text),
        findings: quoteJson('findings', numbered),
        diff: diff && entryAt(diff) ? (await quoteDiff(diff)).text : 'Its change is no longer kept.',
        backlog: describeBacklog(context),
        most: String(MOST_PARTS),
      }),
    keep(reply) {
      const parts = reply.decision === 'SPLIT' ? reply.parts : [];
      const assigned = parts.map(({ title, goal, carries, needs }, index) => {
        // A finding that no part claims goes to all of them, and is never lost.
        const isCarried = (number: number): boolean =>
          carries.includes(number) || !parts.some((part) => part.carries.includes(number));
        const carried = findings.filter((_, at) => isCarried(at + 1));
        const brief = [
          'A larger plan failed review twice and was split. Plan this one part of it, so that the objections it carries cannot be raised again.',
          quoteJson('part', { title, goal, carried }),
          quote('failed-plan', text),
        ].join('\n\n');
        const earlier = [...new Set(needs)].filter((number) => number >= 1 && number <= index).map(keyOf);
        return keepAssignment(context, {
          key: keyOf(index + 1),
          title,
          goal,
          brief,
          needs: earlier,
          dependsOn,
          carried,
          environment,
        });
      });
      const split = { parts: assigned, reason: oneLine(reply.reason, 600) };
      keepNote(context, 'split', split);
      return split;
    },
  });
}

/** Closes the old plan's row, once it is retired or all of its parts are saved. Its file stays. */
export async function retirePlan(context: PlanningContext): Promise<void> {
  const { plan } = context.spec.capped as Capped;
  const { parts, reason } = readNote<Split>(context, 'split');
  const ids = parts.flatMap(({ key }) => findNote<Saved>(context, noteOf(key, 'saved'))?.id ?? []);
  const cell = parts.length ? `REJECTED (split into ${ids.join(', ')})` : `REJECTED (retired: ${oneLine(reason, 120)})`;
  const file = resolve(context.repository.root, plan.path);
  await listPlan(context.home, file, plan.title);
  await updateIndex(context.home, dirname(file), plan.id, ({ status }) => (status === 'DONE' ? null : cell));
}

function keyOf(number: number): string {
  return `part-${number}`;
}

/** Round 2 asks no reviewer when a gate fails, so round 1's objections were then never cleared. */
function survivorsOf({ rounds }: RunStatus): Finding[] {
  const last = rounds.at(-1);
  if (!last) return [];
  const failed = last.gates.filter(({ passed }) => !passed);
  return [
    ...failed.map(({ command, detail }) => asObjection(`The gate \`${command}\` failed: ${detail}`)),
    ...(last.outOfScope.length ? [asObjection(`The work strayed into ${listOf(last.outOfScope)}.`)] : []),
    ...(last.reviewed ? [last] : rounds)
      .flatMap(({ findings }) => findings)
      .filter(({ severity }) => severity !== 'MINOR'),
  ];
}
