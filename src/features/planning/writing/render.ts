import { code, fence, list, paragraphs, prose } from '../../../base/text/markdown.js';
import type { Finding } from '../../../model/status/run.js';
import { CONTRACT } from '../../../plan/environment.js';
import { gateFrom, gatesBlock } from '../../../plan/gates/declared.js';
import { commandLineOf } from '../../../plan/gates/gate.js';
import type { Environment, Gate } from '../../../plan/types.js';
import { placeOf } from '../evidence.js';
import type { Draft } from './draft.js';

/** What code, and no model, decides about a plan. */
export interface Frame {
  /** Null for a plan without a number. */
  id: string | null;
  base: string;
  dependsOn: string[];
  runsAfter: string[];
  carried: Finding[];
  cacheScope: Environment['cacheScope'];
  /** The gates of the plan under review. */
  kept?: Gate[];
  issue?: string | null;
}

const USUAL_STOPS = [
  'The code does not match the excerpts above, for a reason other than the plans that this one depends on.',
  'The work needs more than a small change to a file that is not in scope.',
];

export function renderPlan(draft: Draft, frame: Frame): string {
  const stops = new Set([...draft.stopConditions, ...USUAL_STOPS].map(prose));
  const sections: [string, string[]][] = [
    ['Status', [list(statusFields(draft, frame))]],
    ['Why this matters', [paragraphs(draft.why)]],
    ['Objections to an earlier attempt', [list(frame.carried.map(carriedLine))]],
    ['Current state', draft.excerpts.flatMap(excerptBlocks)],
    ['Conventions', [list(draft.conventions.map(prose))]],
    ['Commands you will need', [list(draft.setup.map((command) => `Install: ${code(command)}`))]],
    ['Environment', [environmentBlock(draft, frame)]],
    ['Scope', scopeBlocks(draft)],
    ['Steps', draft.steps.flatMap(stepBlocks)],
    ['Done criteria', [gatesBlock(gatesOf(draft, frame)), draft.acceptance.map(acceptanceLine).join('\n')]],
    ['STOP conditions', ['Stop and report, instead of improvising, if:', list([...stops])]],
    ['Changed in review', [list(draft.departures.map(({ anchor, why }) => `${code(anchor)}: ${prose(why)}`))]],
  ];
  const body = sections.flatMap(([title, blocks]) => (blocks.some(Boolean) ? [`## ${title}`, ...blocks] : []));
  return `${[`# ${frame.id ? `Plan ${frame.id}: ` : ''}${prose(draft.title)}`, ...body].filter(Boolean).join('\n\n')}\n`;
}

/** A check that a review keeps by its command also keeps what a draft cannot say, such as a count. */
export function gatesOf({ checks }: Draft, { kept = [] }: Frame): Gate[] {
  return checks.map(({ command, expect, text }) => {
    const original = kept.find((gate) => commandLineOf(gate) === command);
    if (original && ['fails', 'lines', 'count'].includes(original.expect.kind)) return original;
    const stated = { EXIT_ZERO: 'succeeds', NO_OUTPUT: 'nothing', PRINTS: { prints: text ?? '' } } as const;
    return gateFrom({ run: command, expect: stated[expect] });
  });
}

function acceptanceLine(criterion: string): string {
  return `- [ ] ${prose(criterion)}`;
}

function statusFields(draft: Draft, { base, dependsOn, runsAfter, issue }: Frame): string[] {
  const dependencies = [...dependsOn, ...runsAfter.map((id) => `${id} (soft)`)];
  return Object.entries({
    'Improve contract': code(CONTRACT),
    Priority: draft.priority,
    Effort: draft.effort,
    Risk: draft.risk,
    Category: draft.category,
    Lane: `${draft.lane}. ${prose(draft.laneReason)}`,
    'Depends on': dependencies.join(', ') || 'none',
    'Planned at': `commit ${code(base.slice(0, 12))}`,
    ...(issue && { Issue: `<${issue}>` }),
  }).map(([name, value]) => `**${name}**: ${value}`);
}

function carriedLine({ severity, file, line, problem, fix }: Finding): string {
  const place = file ? ` at ${code(`${file}${line ? `:${line}` : ''}`)}` : '';
  return `${severity}${place}: ${prose(problem)}${fix && ` Suggested: ${prose(fix)}`}`;
}

function excerptBlocks(excerpt: Draft['excerpts'][number]): string[] {
  return [
    `${code(placeOf(excerpt))}: ${prose(excerpt.note)}`,
    fence(excerpt.quote, /\.(\w{1,10})$/.exec(excerpt.file)?.[1]),
  ];
}

function environmentBlock({ launcher, probes }: Draft, { cacheScope }: Frame): string {
  const block = { version: 1, launcher, probes, ...(cacheScope === 'worktree' && { cache: { xdgScope: cacheScope } }) };
  return fence(JSON.stringify(block), 'json codex-improve-environment');
}

function scopeBlocks({ inScope, outOfScope }: Draft): string[] {
  // A code span in a reason would be read as one more excluded path.
  const excluded = outOfScope.map(({ path, why }) => `${code(path)} (${prose(why.replace(/[`()]/g, ''))})`);
  return [
    '**In scope**:',
    list(inScope.map(({ path, action }) => `${code(path)}${action === 'modify' ? '' : ` (${action})`}`)),
    ...(excluded.length ? ['**Out of scope**:', list(excluded)] : []),
  ];
}

function stepBlocks({ title, change, code: sample, verify }: Draft['steps'][number], index: number): string[] {
  return [
    `### Step ${index + 1}: ${prose(title)}`,
    paragraphs(change),
    sample ? fence(sample) : '',
    `**Verify**: ${prose(verify)}`,
  ];
}
