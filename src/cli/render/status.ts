import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { excerpt } from '../../base/text/excerpt.js';
import { countOf, listOf, oneLine, plain, shellWord } from '../../base/text/plain.js';
import { type BatchView, isBatchView, type View } from '../../client/status.js';
import { describeCast } from '../../model/agent-choice.js';
import { assurancesOf } from '../../model/status/assurance.js';
import { isBatch } from '../../model/status/batch.js';
import { blocks, describeRerun, notesOnFinding, placeOf } from '../../model/status/findings.js';
import { isLanding, landingSteps } from '../../model/status/landing.js';
import { nextSteps } from '../../model/status/next-steps.js';
import { isPlanning } from '../../model/status/planning.js';
import { type Finding, isRun, type Round, type RunStatus } from '../../model/status/run.js';
import type { Answer } from '../command.js';
import { elapsed, fit, indent, state, table, tokens } from './format.js';
import { gateLines, mark } from './gate.js';
import { integrationLines } from './integrate.js';
import { landingLines } from './land.js';
import { planningLines } from './planning.js';
import { refineLines } from './refine.js';
import { type Style, styleFor } from './style.js';

export function statusAnswer(view: View): Answer {
  return { json: view, text: () => renderStatus(view, styleFor(process.stdout)) };
}

/** One run or batch in full. */
function renderStatus(view: View, style: Style): string {
  const paragraphs = [
    [
      `${state(view, style)}  ${style.bold(oneLine(view.title))}`,
      style.dim(`${view.id} · ${elapsed(view)} · ${tokens(view.usage)}`),
    ],
    [
      view.detail,
      view.retryAt && `It continues by itself at ${new Date(view.retryAt).toLocaleString()}.`,
      view.stalled,
    ].map((text) => plain(text ?? '')),
    view.live.map(({ label, doing }) => oneLine(`${label}${doing && `: ${doing}`}`)),
    ...(isRun(view) ? runParagraphs(view, style) : []),
    isBatchView(view) ? batchTable(view, style) : [],
    ...[planningLines, refineLines, integrationLines, landingLines].map((linesOf) => linesOf(view, style)),
    view.warnings.map((warning) => `${style.yellow('warning:')} ${plain(warning)}`),
    stepsToShow(view).map(([purpose, command]) => `${purpose}, run: ${style.bold(command)}`),
  ];
  return paragraphs
    .map((lines) => lines.filter(Boolean).join('\n'))
    .filter(Boolean)
    .join('\n\n');
}

/** Where a terminal would break a row in the middle of its id or branch, that goes on a line of its own. */
function batchTable({ runs }: BatchView, style: Style): string[] {
  const rows = runs.map((run) => batchRow(run, style));
  const [whole, columns] = [table(rows), process.stdout.columns];
  if (!columns || whole.every((line) => fit(line, columns) === line)) return whole;
  return table(rows.map((row) => row.slice(0, -1))).flatMap((line, at) => [line, indent(String(rows[at]?.at(-1)), 5)]);
}

export function batchRow(run: BatchView['runs'][number], style: Style, titleWidth = 40): string[] {
  const name = [style.bold(oneLine(run.plan.id, 24)), oneLine(run.plan.title, titleWidth), state(run, style)];
  if (!('id' in run)) return [...name, '', '', style.dim(run.earlier ?? '')];
  const doing = run.live.map((job) => job.doing || job.label).join(' · ');
  return [
    ...name,
    style.dim(elapsed(run)),
    style.dim(tokens(run.usage)),
    oneLine(run.checkpoint ? (run.pullRequest?.url ?? run.branch) : (run.next ?? doing)),
  ];
}

export function renderFinding(finding: Finding, style: Style): string {
  const { id, severity, source, problem, reproduced, output } = finding;
  const origin = style.dim(`(${[source, ...notesOnFinding(finding)].join(', ')})`);
  const heading = [id, (blocks(finding) ? style.red : style.dim)(severity), oneLine(placeOf(finding)), origin];
  const printed = reproduced && output ? `\n${style.dim(indent(indent(plain(excerpt(output, 600, 6)))))}` : '';
  return `${heading.filter(Boolean).join(' ')}\n${indent(plain(problem))}${printed}`;
}

function runParagraphs(run: View<RunStatus>, style: Style): string[][] {
  const { diffstat, checkpoint } = run;
  const facts = [
    diffstat && [
      'Change',
      `${countOf(diffstat.files, 'file')}, ${style.green(`+${diffstat.insertions}`)} ${style.red(`-${diffstat.deletions}`)}`,
    ],
    run.files.length > 0 && [
      'Files',
      oneLine(`${run.files.slice(0, 5).join(', ')}${Number(diffstat?.files) > 5 ? ', …' : ''}`, 400),
    ],
    ['Branch', `${plain(run.branch)}${checkpoint ? ` at ${checkpoint.slice(0, 10)}` : ''}`],
    run.worktree && ['Worktree', plain(run.worktree)],
    describeCast(run.agents) && ['Agents', plain(describeCast(run.agents))],
    run.pullRequest && ['Pull request', `${plain(run.pullRequest.url)} (${run.pullRequest.state})`],
  ];
  return [
    run.message ? [style.bold(oneLine(run.message.title)), plain(run.message.description)] : [],
    listed(`Since ${plain(String(run.follows))}`, run.sinceThen),
    run.planFindings.map((finding) => renderFinding(finding, style)),
    ...run.rounds.map((round) => roundLines(round, style)),
    assurancesOf(run).flatMap(({ label, items }) => listed(label, items)),
    listed("The executor's notes", run.notes),
    table(facts.flatMap((fact) => (fact ? [[style.dim(String(fact[0])), String(fact[1])]] : []))),
  ];
}

function listed(label: string, items: string[]): string[] {
  return items.length ? [`${label}:`, ...items.map((item) => `  - ${oneLine(item, 900)}`)] : [];
}

function roundLines(round: Round, style: Style): string[] {
  const { name, verdict, gates, outOfScope, findings, moreFindings, scripts = [], reusedFrom = [] } = round;
  const scopeLines = outOfScope.length ? [`${style.red('✗')} out of scope: ${oneLine(listOf(outOfScope), 1000)}`] : [];
  const lines = [
    ...gates.map((gate) => gateLines(gate, style)),
    ...scripts.map((script) => `${mark(script.fails === false, style)} ${oneLine(describeRerun(script))}`),
    ...scopeLines,
    ...findings.map((finding) => renderFinding(finding, style)),
    ...(moreFindings
      ? [style.dim(`${countOf(moreFindings, 'less severe finding')} more: see the reviewers' logs.`)]
      : []),
    ...reusedFrom.map((run) =>
      style.dim(`These very files were reviewed before, in ${run}, so nobody was asked again.`),
    ),
  ];
  return [`${name === 'repair' ? 'Repair' : `Round ${name}`}: ${verdict}`, ...lines.map((line) => indent(line))];
}

function stepsToShow(view: View): [string, string][] {
  const id = shellWord(view.id);
  const steps: [string, string][] = [];
  // Another host's worktree does not exist here, and neither does its branch.
  const there = isRun(view) && view.worktree && !existsSync(dirname(view.worktree)) ? ` on ${plain(view.host)}` : '';
  if (view.followedBy) return [['A later run has taken it over. To see that', String(view.next)]];
  if (isRun(view) && view.diffstat?.files) steps.push([`To read the change${there}`, `improve diff ${id}`]);
  if (isRun(view) && (view.checkpoint ?? view.earlierCheckpoint) && view.phase === 'finished' && !view.landing) {
    const command = `improve land ${id}${view.pullRequest ? ' --pr' : ''}`;
    steps.push([`To take ${view.checkpoint ? 'it' : 'the earlier checkpoint'}${there}`, command]);
  }
  const endedInABatch = view.phase === 'finished' && (isBatch(view) || (isPlanning(view) && !!view.batch));
  const isLeftOver = isLanding(view) && ['merge_conflict', 'gates_failed', 'not_landed'].includes(String(view.reason));
  const offered = isRun(view) ? nextSteps(view) : isLeftOver ? landingSteps(view) : null;
  if (offered) steps.push(...offered.map(({ purpose, command }): [string, string] => [plain(purpose), plain(command)]));
  else if (view.next) steps.push([endedInABatch ? 'For the full report' : 'To continue', view.next]);
  if (!view.next && view.phase !== 'finished') steps.push(['To follow it', `improve watch ${id}`]);
  if (!isRun(view) && view.phase === 'waiting' && view.reason === 'environment_preflight_failed') {
    steps.push(['To be able to start over with other settings', `improve cancel ${id}`]);
  }
  if (isBatch(view) && view.phase === 'finished' && view.reason)
    steps.push(['To run the skipped plans, once the waiting ones have gone on', 'improve execute']);
  return steps;
}
