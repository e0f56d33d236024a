import { excerpt } from '../../base/text/excerpt.js';
import { type Block, code, fence, list, paragraphs, table, text, textWithCode } from '../../base/text/markdown.js';
import { countOf, listOf, oneLine } from '../../base/text/plain.js';
import { describeCast } from '../../model/agent-choice.js';
import { noteOnGate } from '../../model/status/assurance.js';
import { describeRerun, notesOnFinding, placeOf } from '../../model/status/findings.js';
import { describeFailure, describeMerge } from '../../model/status/integrate.js';
import type { Finding, GateResult, Round } from '../../model/status/run.js';
import type { Chapter } from './account.js';
import { type Account, needsPerson, type PlanAccount, type RunAccount } from './account.js';
import {
  changeOf,
  gateScore,
  headline,
  ROUND_VERDICTS,
  roundTitle,
  SOURCES,
  timeTaken,
  tokenCount,
  tokenDetail,
  verdictOf,
} from './words.js';

/** GitHub takes 65,536 characters as the description of a pull request. */
export const MAX_MARKDOWN = 65_000;
const SHORTENED = '_Shortened to fit a pull request. `improve report --html` has the rest._';

/** The account as Markdown. If it is too long, diffs go first, then the plans that passed. */
export function renderMarkdown(account: Account): string {
  const { plans } = account;
  const whole = blocksOf(account, plans, true).join('\n\n');
  if (whole.length <= MAX_MARKDOWN) return `${whole}\n`;

  const room = MAX_MARKDOWN - SHORTENED.length - 3;
  const all = blocksOf(account, plans, false);
  const fits = account.kind === 'run' || all.join('\n\n').length <= room;
  let text = '';
  for (const block of fits ? all : blocksOf(account, plans.filter(needsPerson), false)) {
    if (text.length + block.length + 2 > room) {
      // A table or a list can end at any line. A code block cannot.
      if (!block.includes('```')) text += `${block.slice(0, block.lastIndexOf('\n', room - text.length - 2) + 1)}\n`;
      break;
    }
    text += `${block}\n\n`;
  }
  return `${text}${SHORTENED}\n`;
}

function blocksOf(account: Account, detailed: PlanAccount[], withDiffs: boolean): string[] {
  const { kind, title, id, usage, warnings, integration, plans } = account;
  const isAlone = kind === 'run';
  const blocks: Block[] = [
    `# ${text(title)}`,
    text(headline(account)),
    `${code(id)} · ${timeTaken(account)} · ${tokenDetail(usage)}`,
    list(warnings.map((warning) => `Warning: ${text(warning)}`)),
    ...(integration ? integrationBlocks(integration) : []),
    integration && plans.length > 0 && '## Each plan on its own',
    !isAlone && plans.length > 0 && overview(plans),
    ...detailed.flatMap((plan) => (plan.run ? planBlocks(plan, plan.run, isAlone, withDiffs) : [])),
  ];
  return blocks.flatMap((block) => block || []);
}

function integrationBlocks({ branch, plans, failures }: NonNullable<Account['integration']>): Block[] {
  return [
    `## Merged onto ${code(branch)}`,
    list(plans.map((merge) => `Plan ${text(`${merge.plan.id}, ${merge.plan.title}: ${describeMerge(merge)}`)}`)),
    ...failures.flatMap((failure) => [`${text(describeFailure(failure))}:`, gateItem({ ...failure, passed: false })]),
  ];
}

function overview(plans: PlanAccount[]): string {
  const rows = plans.map((plan) => {
    const { id, title, needs, after, run, inherited } = plan;
    const before = listOf(
      [...new Set([...needs, ...after])].map((index) => plans[index]?.id ?? ''),
      4,
    );
    const figures = run
      ? [gateScore(run), changeOf(run), inherited ? 'earlier run' : tokenCount(run.usage)]
      : ['', '', ''];
    return [`${id} ${oneLine(title, 80)}`, verdictOf(plan), before, ...figures];
  });
  return table(['Plan', 'Verdict', 'After', 'Gates', 'Change', 'Tokens'], rows);
}

function planBlocks(plan: PlanAccount, run: RunAccount, isAlone: boolean, withDiff: boolean): Block[] {
  const heading = (title: string): string => `${isAlone ? '##' : '###'} ${title}`;
  const section = (title: string, items: string[]): Block[] => (items.length ? [heading(title), list(items)] : []);
  const { diff, checkpoint } = run;
  return [
    !isAlone && `## ${text(`${plan.id} ${plan.title}`)}`,
    !isAlone && `**${text(verdictOf(plan))}.** ${text(run.detail ?? '')}`.trimEnd(),
    ...paragraphs(run.message?.description ?? ''),
    list([
      `Plan: ${code(plan.path)}`,
      checkpoint && `Checkpoint: ${code(checkpoint.slice(0, 10))} on ${code(run.branch)}`,
      run.diffstat && `Change: ${changeOf(run)}`,
      describeCast(run.agents) && `Agents: ${text(describeCast(run.agents))}`,
      run.next && `To continue: ${code(run.next)}`,
      ...run.warnings.map((warning) => `Warning: ${text(warning)}`),
    ]),
    ...run.assurances.flatMap(({ label, items }) =>
      section(
        label,
        items.map((item) => textWithCode(item)),
      ),
    ),
    ...section('Findings in the plan', run.planFindings.map(findingItem)),
    ...run.story.flatMap((chapter) => chapterBlocks(chapter, heading, run.story.length > 1)),
    ...section(
      "The executor's notes",
      run.notes.map((note) => text(note)),
    ),
    withDiff &&
      diff &&
      `<details><summary>Diff${diff.truncated ? ' (its beginning)' : ''}</summary>\n\n${fence(diff.text, 'diff')}\n\n</details>`,
  ];
}

function chapterBlocks(chapter: Chapter, heading: (title: string) => string, isOneOfSeveral: boolean): Block[] {
  const { id, title, request, sinceThen, rounds, usage, ending } = chapter;
  const titleOf = (round: Round): string => `${roundTitle(round)}: ${ROUND_VERDICTS[round.verdict]}`;
  if (!isOneOfSeveral) return rounds.flatMap((round) => [heading(titleOf(round)), roundList(round)]);
  return [
    heading(title),
    list([
      `${code(id)}, ${tokenCount(usage)} tokens`,
      request && `Asked for: ${textWithCode(request)}`,
      ...sinceThen.map((line) => text(line)),
    ]),
    ...rounds.flatMap((round) => [`**${titleOf(round)}**`, roundList(round)]),
    ending && `It ended without a checkpoint. ${textWithCode(ending)}`,
  ];
}

function roundList({ gates, outOfScope, findings, moreFindings, scripts = [], reviewed }: Round): string {
  const scope = `✗ ${countOf(outOfScope.length, 'path')} out of scope: ${listOf(outOfScope.map(code))}`;
  const reviews = reviewed ? !findings.length && 'No findings.' : 'The reviewers were not asked.';
  return [
    ...gates.map(gateItem),
    list([
      ...scripts.map((script) => `${script.fails === false ? '✓' : '✗'} ${text(describeRerun(script))}`),
      outOfScope.length > 0 && scope,
      ...findings.map(findingItem),
      !!moreFindings && `${countOf(moreFindings, 'less severe finding')} more`,
      reviews,
    ]),
  ]
    .join('\n')
    .trim();
}

function gateItem(gate: GateResult): string {
  const { command, passed, detail, output } = gate;
  const note = noteOnGate(gate);
  if (passed) return `- ✓ ${code(command)}${note && ` (${note})`}`;
  const shown = output && `\n${fence(excerpt(output, 800), 'text').replace(/^/gm, '  ')}`;
  return `- ✗ ${code(command)}: ${text(detail)}${shown}`;
}

function findingItem(finding: Finding): string {
  const { id, severity, source, problem, fix, file, script, reproduced } = finding;
  const label = `**${id ? `${id} ` : ''}${severity}** (${[SOURCES[source], ...notesOnFinding(finding)].join(', ')})`;
  const shown = script && reproduced ? `\n${fence(script, 'sh').replace(/^/gm, '  ')}` : '';
  return `${label}${file ? ` ${code(placeOf(finding))}` : ''}: ${textWithCode(problem)}${fix && ` _Fix:_ ${textWithCode(fix)}`}${shown}`;
}
