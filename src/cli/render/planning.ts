import { countOf, oneLine, plain } from '../../base/text/plain.js';
import type { View } from '../../client/status.js';
import type { Reconciled } from '../../features/planning/reconcile.js';
import { commandFor } from '../../model/moves.js';
import {
  type Audit,
  type AuditFinding,
  type Choice,
  isPlanning,
  type PlanResult,
} from '../../model/status/planning.js';
import { indent, table } from './format.js';
import type { Style } from './style.js';

/** What these kinds of workflow add to their status. */
export function planningLines(view: View, style: Style): string[] {
  if (!isPlanning(view)) return [];
  const { audit, choice, plans, batch } = view;
  const paragraphs = [
    audit ? auditLines(audit, style) : [],
    choice?.numbers.length ? [choiceLine(choice)] : [],
    plans.flatMap((plan) => planLines(plan, style)),
    plans.some(({ asks }) => asks) && !view.followedBy && !view.next?.startsWith('improve answer')
      ? [`To answer the planner, run: ${style.bold(commandFor('answer', view.id))}`]
      : [],
    batch && view.phase !== 'finished' ? [`To follow its plans, run: ${style.bold(`improve watch ${batch}`)}`] : [],
  ];
  return [joined(paragraphs)];
}

export function auditLines({ findings, dropped, notAudited }: Audit, style: Style): string[] {
  const section = (title: string, lines: string[]): string[] => (lines.length ? [style.bold(title), ...lines] : []);
  const linesOf = (options: boolean): string[] =>
    findings
      .filter(({ category }) => (category === 'direction') === options)
      .flatMap((finding) => findingLines(finding, style));
  const setAside = dropped.map(
    ({ title, reason, detail }) => `  - ${oneLine(title)} ${style.dim(`(${reason.replaceAll('_', ' ')}: ${detail})`)}`,
  );
  return [
    joined([
      section('Findings', linesOf(false)),
      section('Direction', linesOf(true)),
      section('Set aside', setAside),
      section(
        'Not audited',
        notAudited.map((text) => `  - ${oneLine(text, 240)}`),
      ),
    ]),
  ];
}

export function renderReconciled(rows: Reconciled[], dryRun: boolean, style: Style): string {
  if (!rows.length) return 'There are no numbered plans. To write some, run: improve audit';
  const paintOf = ({ state }: Reconciled): Style['dim'] =>
    ({ merged: style.green, implemented: style.green, current: style.dim, closed: style.dim, running: style.cyan })[
      state as string
    ] ?? style.yellow;
  const shown = rows.filter(({ state, detail }) => state !== 'closed' || detail);
  const heads = table(
    shown.map((row) => [
      style.bold(oneLine(row.id)),
      oneLine(row.title, 40),
      paintOf(row)(row.state.replace('_', ' ')),
      row.from === row.to ? '' : `${oneLine(row.from ?? 'no row', 40)} → ${oneLine(row.to ?? '', 40)}`,
    ]),
  );
  const lines = shown.flatMap(({ detail, next }, index) => [
    String(heads[index]),
    indent([plain(detail), next && `To continue, run: ${style.bold(next)}`].filter(Boolean).join(' '), 5),
  ]);
  const fixed = countOf(rows.filter(({ from, to }) => from !== to).length, 'row');
  const total = `${countOf(rows.length, 'plan')}, ${rows.length - shown.length} closed. ${fixed} ${dryRun ? 'to fix' : 'fixed'}.`;
  return joined([lines, [total]]);
}

function findingLines(finding: AuditFinding, style: Style): string[] {
  const { number, title, category, impact, effort, risk, confidence, needs, origin, triedBefore } = finding;
  const facts = [
    category,
    `impact ${impact.toLowerCase()}`,
    `effort ${effort}`,
    `fix risk ${risk.toLowerCase()}`,
    confidence === 'LOW' ? 'confidence low: investigate first' : `confidence ${confidence.toLowerCase()}`,
    origin,
    needs.length && `needs ${needs.join(', ')}`,
    triedBefore && 'could not be planned before',
  ];
  return [
    `${style.bold(String(number).padStart(3))}  ${oneLine(title)}  ${style.cyan(finding.evidence.join(', '))}`,
    indent(oneLine(finding.consequence, 320), 5),
    indent(style.dim(facts.filter(Boolean).join(' · ')), 5),
  ];
}

function choiceLine({ numbers, by }: Choice): string {
  return `${by === 'default' ? 'Nobody chose, so the default holds' : 'Chosen'}, in dependency order: ${numbers.join(', ')}`;
}

function planLines(
  { verdict, title, path, detail, objections, kept, diff, issue }: PlanResult,
  style: Style,
): string[] {
  const state = verdict === 'READY' ? style.green('READY  ') : verdict ? style.red('BLOCKED') : style.dim('pending');
  const notes = [
    detail,
    ...objections.map(({ severity, problem }) => `${severity}: ${problem}`),
    kept && `${verdict === 'READY' ? 'The old text' : 'The last draft'} is in ${kept}`,
    diff && `What changed is in ${diff}`,
    issue,
  ];
  return [
    `${state}  ${oneLine(title)}${path ? `  ${style.cyan(path)}` : ''}`,
    ...notes.map((note) => indent(plain(note ?? ''), 9)),
  ];
}

function joined(paragraphs: string[][]): string {
  return paragraphs
    .map((lines) => lines.filter(Boolean).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}
