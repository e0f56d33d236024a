import { type Block, code, list, text } from '../../base/text/markdown.js';
import { listOf, oneLine } from '../../base/text/plain.js';
import { assurancesOf } from '../../model/status/assurance.js';
import { type BatchStatus, type EntryState, isBatch } from '../../model/status/batch.js';
import type { Status } from '../../model/status/common.js';
import { placeOf } from '../../model/status/findings.js';
import {
  describeFailure,
  describeMerge,
  type IntegrationStatus,
  isIntegration,
  isLeftOut,
} from '../../model/status/integrate.js';
import { isRun, type Round, type RunStatus } from '../../model/status/run.js';
import type { Move } from '../../model/status/words.js';
import { standingOf } from './account.js';
import { changeOf, moment, ROUND_VERDICTS, roundTitle, tokenCount, verdictOf } from './words.js';

/** The web UI passes the details to its renderer in a URL, so they stay short. */
const MAX_ROWS = 20;
const MAX_ITEMS = 5;
const MAX_TEXT = 300;

const SIGNALS: Record<Move, string | null> = {
  approve: 'commits it',
  revise: 'sends it back, with your findings as a JSON string',
  reject: 'ends it without a commit',
  resume: 'repeats the preflight',
  recover: 'continues the work',
  answer: 'answers, with a JSON string',
  repair: null,
};

const URGENCY: EntryState[] = ['waiting', 'working', 'failed', 'pending', 'approved', 'skipped'];

/** A status as Markdown for the web UI: how it stands, what a person can do, and what has happened. */
export function liveDetails(status: Status): string {
  const { detail, retryAt, moves, next, warnings, usage, host } = status;
  const signals = moves.flatMap((move) => (SIGNALS[move] ? `${code(move)} ${SIGNALS[move]}` : []));
  const blocks: Block[] = [
    `### ${text(headingOf(status))}`,
    detail && text(detail, 2 * MAX_TEXT),
    retryAt && `It continues by itself at ${moment(retryAt)}.`,
    signals.length
      ? `To continue, choose **More Actions**, then **Send a Signal**:\n\n${list(signals)}`
      : next && `Next: ${code(next)}`,
    ...(isRun(status) ? runBlocks(status) : []),
    ...(isBatch(status) ? batchBlocks(status) : []),
    ...(isIntegration(status) ? integrationBlocks(status) : []),
    some(warnings.map((warning) => `Warning: ${text(warning, MAX_TEXT)}`)),
    `${tokenCount(usage)} tokens, on ${text(host)}`,
  ];
  return blocks.filter(Boolean).join('\n\n');
}

function headingOf(status: Status): string {
  const { phase, outcome, reason } = status;
  if (!outcome) return `Working: ${phase}`;
  // One plan's block or wait is not the batch's.
  if (isBatch(status) && outcome !== 'CANCELLED') return 'Finished';
  return verdictOf({ standing: standingOf(status), reason, cause: isRun(status) ? status.cause : null });
}

function runBlocks(run: RunStatus): Block[] {
  const { checkpoint, branch, rounds, planFindings, message, diffstat, files } = run;
  return [
    message && `**${text(message.title || run.title)}**\n\n${text(message.description, 2 * MAX_TEXT)}`,
    diffstat && `${changeOf(run)}: ${files.slice(0, MAX_ITEMS).map(code).join(', ')}`,
    checkpoint && `Checkpoint ${code(checkpoint)} on ${code(branch)}`,
    some(planFindings.map(({ severity, problem }) => `${severity} in the plan: ${text(problem, MAX_TEXT)}`)),
    ...rounds.map(roundBlock),
    ...assurancesOf(run).map(
      ({ label, items }) => `**${label}**\n\n${some(items.map((item) => text(item, MAX_TEXT)))}`,
    ),
  ];
}

function roundBlock(round: Round): string {
  const { verdict, gates, outOfScope, findings } = round;
  const failed = gates.filter(({ passed }) => !passed);
  const objections = [
    ...failed.map(({ command, detail }) => `${code(oneLine(command, 100))}: ${text(detail, 100)}`),
    ...(outOfScope.length ? [`Out of scope: ${text(listOf(outOfScope), MAX_TEXT)}`] : []),
    ...findings.map((finding) =>
      text(`${`${finding.id ?? ''} ${finding.severity} ${placeOf(finding)}`.trim()}: ${finding.problem}`, MAX_TEXT),
    ),
  ];
  const score = `${gates.length - failed.length} of ${gates.length} gates passed`;
  return `**${roundTitle(round)}: ${ROUND_VERDICTS[verdict]}**, ${score}\n\n${some(objections)}`.trim();
}

function batchBlocks({ entries }: BatchStatus): Block[] {
  const shown = URGENCY.flatMap((state) => entries.filter((entry) => entry.state === state)).slice(0, MAX_ROWS);
  const rows = shown.map(({ plan, state, reason }) => {
    const standing = (reason ?? state).replaceAll('_', ' ');
    return `${text(`${plan.id} ${plan.title}`, 60)}: **${text(standing)}**`;
  });
  const hidden = entries.length - shown.length;
  return [
    list([...rows, hidden > 0 && `and ${hidden} more`]),
    rows.length > 0 && 'The tab **Relationships** links to the runs.',
  ];
}

function integrationBlocks({ plans, failures, commit, branch }: IntegrationStatus): Block[] {
  const troubles = plans.filter(isLeftOut);
  return [
    commit && `Commit ${code(commit)} on ${code(branch)}`,
    some(troubles.map((merge) => text(`Plan ${merge.plan.id} is ${describeMerge(merge)}`, MAX_TEXT))),
    some(failures.map((failure) => `${text(describeFailure(failure))}: ${code(oneLine(failure.command, 100))}`)),
  ];
}

function some(items: string[]): string {
  return list([...items.slice(0, MAX_ITEMS), items.length > MAX_ITEMS && `and ${items.length - MAX_ITEMS} more`]);
}
