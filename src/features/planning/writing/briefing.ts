// What a planner and a plan critic are told, beyond their task.

import { redact } from '../../../base/secrets.js';
import { guidance } from '../../../engine/guidance.js';
import { bullets, quote, renderPrompt } from '../../../engine/prompts.js';
import { MAX_DRAFTS, type PlanningStatus } from '../../../model/status/planning.js';
import type { Finding } from '../../../model/status/run.js';
import { findNote, planningPrompt, quoteJson } from '../ask.js';
import { describeBacklog } from '../folder.js';
import type { PlanningContext } from '../spec.js';
import { type Assignment, noteOf, readAssignment } from './assignment.js';
import { authorsText, INTRODUCTION } from './authors-text.js';
import type { Draft } from './draft.js';

export function plannerPrompt(context: PlanningContext, assignment: Assignment, objections: string): Promise<string> {
  const { brief, original } = assignment;
  const { setup, gates } = context.spec.settings;
  return planningPrompt(context, 'plan', {
    brief: original
      ? renderPrompt('advisor/review', { plan: brief, objections, kept: describeKept(original.text) })
      : brief,
    order: describeOrder(context, assignment),
    others: describeOthers(context, assignment),
    configured: quoteJson('configuration', { setup, gates }),
    backlog: describeBacklog(context),
  });
}

/** `text` is the plan to judge, and `earlier` what the first critic held against it. */
export async function criticPrompt(
  context: PlanningContext,
  assignment: Assignment,
  text: string,
  earlier: Finding[],
): Promise<string> {
  const original = assignment.original?.text ?? text;
  const history = [
    original !== text && renderPrompt('advisor/parts/original', { original: quote('original', redact(original)) }),
    earlier.length && renderPrompt('advisor/parts/first-objections', { objections: quoteJson('objections', earlier) }),
  ];
  return renderPrompt('scrutiny', {
    plan: [quote('plan', redact(text)), ...history].filter(Boolean).join('\n\n'),
    guidance: await guidance(context),
    drift: `None: the plan is checked against this very commit. ${describeOrder(context, assignment)}`,
  });
}

function describeKept(original: string): string {
  const { introduction, sections } = authorsText(original, []);
  return quote('sections', bullets([...(introduction ? [INTRODUCTION] : []), ...sections.map(({ title }) => title)]));
}

function describeOrder(context: PlanningContext, { needs, dependsOn = [] }: Assignment): string {
  const earlier = [...dependsOn.map((id) => `Plan ${id}`), ...needs.map((key) => readAssignment(context, key).title)];
  if (!earlier.length) return 'It builds on no other plan.';
  return `It will run on top of this work, which the checkout may not have yet:\n\n${quote('earlier', bullets(earlier))}`;
}

/** The plans that are being written beside this one. One that has a draft already is known by its scope. */
function describeOthers(context: PlanningContext, own: Assignment): string {
  const plans = context.record.status<PlanningStatus>()?.plans ?? [];
  const others = plans
    .filter(({ key, verdict }) => key !== own.key && verdict !== 'BLOCKED')
    .map(({ key }) => readAssignment(context, key))
    // A stranger's words reach their own planner alone.
    .filter(({ outsider }) => !outsider)
    .map(({ key, title, goal, places, needs, original }) => {
      const drafts = Array.from({ length: MAX_DRAFTS }, (_, at) =>
        findNote<Draft>(context, noteOf(key, 'draft', at + 1)),
      );
      const files = drafts.findLast(Boolean)?.inScope.map(({ path }) => path) ?? original?.plan.scope.in ?? places;
      const runs = own.needs.includes(key) ? 'before yours' : needs.includes(own.key) ? 'after yours' : 'in any order';
      return { title, goal, files, runs };
    });
  return others.length ? renderPrompt('advisor/parts/others', { others: quoteJson('others', others) }) : '';
}
