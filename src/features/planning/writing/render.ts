import { code, fence, list, prose } from '../../../base/text/markdown.js';
import { plainWords } from '../../../base/text/plain.js';
import { placeOf } from '../../../model/status/findings.js';
import type { Finding } from '../../../model/status/run.js';
import { CONTRACT } from '../../../plan/environment.js';
import { readFields } from '../../../plan/fields.js';
import { gateFrom, gatesBlock } from '../../../plan/gates/declared.js';
import { commandLineOf } from '../../../plan/gates/gate.js';
import { labelOf, readDocument } from '../../../plan/markdown/document.js';
import { readPlan } from '../../../plan/read.js';
import { isTitleOf } from '../../../plan/sections.js';
import type { Environment, Gate } from '../../../plan/types.js';
import { after, asItem, asWritten, isOnlyText, itemAfter } from './as-written.js';
import { authorsText } from './authors-text.js';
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
  /** The text of the plan under review, and its gates. */
  original?: string;
  kept?: Gate[];
  issue?: string | null;
}

/** Whether the author's section of this name does not say that already. */
type IsNew = (text: string) => boolean;

const USUAL_STOPS = [
  'The code does not match the excerpts above, for a reason other than the plans that this one depends on.',
  'The work needs more than a small change to a file that is not in scope.',
];

export function renderPlan(draft: Draft, frame: Frame): string {
  const { frontMatter, introduction, sections } = authorsText(frame.original ?? '', anchorsOf(draft));
  const unplaced = new Set(sections);

  /** Where the author has this section too, theirs stays, and what is new goes below it. */
  const section = (title: string, blocks: (isNew: IsNew) => string[]): string[] => {
    const theirs = sections.find((other) => isSameSection(title, other.title));
    const said = plainWords(theirs?.text ?? '');
    const ours = blocks((text) => !theirs || !said.includes(plainWords(text))).filter(Boolean);
    if (!theirs) return ours.length ? [`## ${title}`, ...ours] : [];
    unplaced.delete(theirs);
    // The first of two status fields counts.
    return title === 'Status' ? [`## ${title}`, ...ours, theirs.text] : [theirs.text, ...ours];
  };
  const ifNew =
    (text = '') =>
    (isNew: IsNew) => [isNew(text) ? asWritten(text) : ''];

  const status = section('Status', () => [statusFields(draft, frame)]);
  const why = section('Why this matters', ifNew(draft.why));
  const middle = [
    section('Objections to an earlier attempt', () => [frame.carried.map(carriedItem).join('\n')]),
    section('Current state', () => draft.excerpts.flatMap(excerptBlocks)),
    section('Conventions', () => [items(draft.conventions)]),
    section('Commands you will need', (isNew) => [list(draft.setup.filter(isNew).map(setupLine))]),
    section('Environment', () => [unformatted(environmentBlock(draft, frame))]),
    section('Scope', () => scopeBlocks(draft)),
    section('Why some paths are excluded', () => [longReasons(draft)]),
    section('Steps', () => draft.steps.flatMap(stepBlocks)),
    section('Test plan', ifNew(draft.testPlan)),
    section('Done criteria', () => [
      unformatted(gatesBlock(gatesOf(draft, frame))),
      items(draft.acceptance, itemAfter('[ ]')),
    ]),
    section('STOP conditions', (isNew) => stopBlocks(draft, isNew)),
    section('Maintenance notes', ifNew(draft.maintenance)),
  ];
  const changes = section('Changed in review', () => [draft.departures.map(departureItem).join('\n')]);
  const [early, late] = [true, false].map((side) =>
    [...unplaced].flatMap(({ text, isEarly }) => (isEarly === side ? text : [])),
  );

  const title = `# ${frame.id ? `Plan ${frame.id}: ` : ''}${prose(draft.title)}`;
  const top = readFields(readDocument(introduction)).length ? [status, introduction] : [introduction, status];
  return `${[frontMatter, title, top, why, early, middle, late, changes].flat(2).filter(Boolean).join('\n\n')}\n`;
}

export function anchorsOf({ departures }: Pick<Draft, 'departures'>): string[] {
  return departures.map(({ anchor }) => anchor);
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

function isSameSection(ours: string, theirs: string): boolean {
  const isBoth = (part: 'commands' | 'tests' | 'stop'): boolean => isTitleOf(part, ours) && isTitleOf(part, theirs);
  return labelOf(ours) === labelOf(theirs) || isBoth('commands') || isBoth('tests') || isBoth('stop');
}

function items(texts: string[], form = asItem): string {
  return texts.flatMap((text) => asWritten(text, form) || []).join('\n');
}

function statusFields(draft: Draft, { base, dependsOn, runsAfter, issue }: Frame): string {
  const dependencies = [...dependsOn, ...runsAfter.map((id) => `${id} (soft)`)];
  const fields = Object.entries({
    'Improve contract': code(CONTRACT),
    Priority: draft.priority,
    Effort: draft.effort,
    Risk: draft.risk,
    Category: draft.category,
    'Depends on': dependencies.join(', ') || 'none',
    'Planned at': `commit ${code(base.slice(0, 12))}`,
    ...(issue && { Issue: `<${issue}>` }),
  }).map(([name, value]) => `**${name}**: ${value}`);
  // Last, so that its reason cannot forge one of the others.
  const lane = `**Lane**: ${draft.lane}.`;
  return `${list(fields)}\n${asWritten(draft.laneReason, itemAfter(lane)) || asItem(lane)}`;
}

function carriedItem({ severity, file, line, problem, fix }: Finding): string {
  const place = file ? ` at ${code(`${file}${line ? `:${line}` : ''}`)}` : '';
  return asWritten(`${problem}${fix && ` Suggested: ${fix}`}`, itemAfter(`${severity}${place}:`));
}

function departureItem({ anchor, why }: Draft['departures'][number]): string {
  return asWritten(why.trim() || 'No reason was given.', itemAfter(`${code(anchor)}:`));
}

function excerptBlocks(excerpt: Draft['excerpts'][number]): string[] {
  const place = `${code(placeOf(excerpt))}:`;
  return [
    asWritten(excerpt.note, after(place)) || place,
    fence(excerpt.quote, /\.(\w{1,10})$/.exec(excerpt.file)?.[1]),
  ];
}

function setupLine(command: string): string {
  return `Install: ${code(command)}`;
}

/** A project may check the format of every file, and Prettier would lay out the JSON in a block anew. */
function unformatted(block: string): string {
  return `<!-- prettier-ignore -->\n${block}`;
}

function environmentBlock({ launcher, probes }: Draft, { cacheScope }: Frame): string {
  const block = { version: 1, launcher, probes, ...(cacheScope === 'worktree' && { cache: { xdgScope: cacheScope } }) };
  return fence(JSON.stringify(block), 'json codex-improve-environment');
}

function scopeBlocks({ inScope, outOfScope }: Draft): string[] {
  const excluded = outOfScope.map((entry) => (fitsBesideItsPath(entry) ? exclusion(entry) : code(entry.path)));
  return [
    '**In scope**:',
    list(inScope.map(({ path, action }) => `${code(path)}${action === 'modify' ? '' : ` (${action})`}`)),
    ...(excluded.length ? ['**Out of scope**:', list(excluded)] : []),
  ];
}

function exclusion({ path, why }: Draft['outOfScope'][number]): string {
  return `${code(path)} — ${why.trim()}`;
}

/** Within the scope even a fence is read, so a reason that would change it there has a section of its own. */
function fitsBesideItsPath(entry: Draft['outOfScope'][number]): boolean {
  const read = (line: string): string =>
    JSON.stringify(
      readPlan(Buffer.from(`## Scope\n\nOut of scope:\n\n- ${line}\n- \`bait.js\``), 'probe.md').plan.scope,
    );
  const isOneLine = /^.+$/.test(entry.why.trim());
  return isOneLine && isOnlyText(exclusion(entry)) && read(exclusion(entry)) === read(code(entry.path));
}

function longReasons({ outOfScope }: Draft): string {
  const long = outOfScope.filter((entry) => !fitsBesideItsPath(entry));
  return long.flatMap(({ path, why }) => asWritten(why, itemAfter(`${code(path)}:`)) || []).join('\n');
}

function stepBlocks({ title, change, code: sample, verify }: Draft['steps'][number], index: number): string[] {
  return [
    `### Step ${index + 1}: ${prose(title)}`,
    asWritten(change),
    sample ? fence(sample) : '',
    asWritten(verify, after('**To verify**:')),
  ];
}

function stopBlocks({ stopConditions }: Draft, isNew: IsNew): string[] {
  const conditions = [...new Set([...stopConditions, ...USUAL_STOPS])].filter(isNew);
  return conditions.length ? ['Stop and report, instead of improvising, if:', items(conditions)] : [];
}
