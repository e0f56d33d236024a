import { excerpt } from '../../base/text/excerpt.js';
import { oneLine } from '../../base/text/plain.js';
import { reviewGuidance } from '../../engine/guidance.js';
import { quote, quoteDiff, quoteList, quotePlan, renderPrompt } from '../../engine/prompts.js';
import { describeRerun } from '../../model/status/findings.js';
import type { GateResult, Reviewer, RoundName } from '../../model/status/run.js';
import type { FileChange } from '../../system/git/diff.js';
import { changesBetween } from '../../system/git/diff.js';
import { requestsOf } from '../../work/change/earlier-reviews.js';
import type { Checks } from '../../work/run/evidence.js';
import { roundPath } from '../../work/run/evidence.js';
import { describeObjections, describeWaivers } from '../../work/run/objections.js';
import type { PlanContext, PlanSpec } from '../../work/run/spec.js';
import { describeOnBase } from '../../work/run/trial.js';

const MAX_LISTED_FILES = 500;
const MAX_GATE_OUTPUT = 24_000;
const MAX_FAILURE_OUTPUT = 3000;

export async function reviewPrompt(
  context: PlanContext,
  round: RoundName,
  reviewer: Reviewer,
  checks: Checks,
): Promise<string> {
  const { record, repository, spec } = context;
  const changes = checks.changes ?? (await changesBetween(repository, spec.base, checks.tree));
  const earlier = round === '1' ? spec.existing?.objections : describeObjections(record, '1');
  const feedback = spec.existing?.feedback;
  const requests = [
    ...requestsOf(record, spec, round).map((request) => quote('request', request)),
    ...(feedback ? [renderPrompt('parts/feedback', { feedback: quote('feedback', feedback) })] : []),
  ];
  return renderPrompt(reviewer === 'advisor' ? 'advisor-pass' : 'critic', {
    plan: quotePlan(spec),
    guidance: (
      await reviewGuidance(
        context,
        changes.map(({ path }) => path),
      )
    ).text,
    request: requests.join('\n\n'),
    waivers: describeWaivers(spec),
    gates: quoteList('gates', describeGates(spec, checks)),
    proof: describeControl(checks),
    oldTests: describeOldTests(checks),
    changedChecks: quotePaths(checks.changedChecks),
    earlier: earlier ? quote('objections', earlier) : '',
    scripts: quoteList(
      'scripts',
      checks.scripts.map((script) => `${describeRerun(script)}.\n${script.output}`.trim()),
    ),
    files: quoteList('files', describeFiles(changes)),
    diff: (await quoteDiff(roundPath(record, round, 'candidate.diff'))).text,
    message: checks.message ? quote('message', `${checks.message.title}\n\n${checks.message.description}`.trim()) : '',
    criteria: describeCriteria(checks),
    unlisted: quoteList(
      'paths',
      checks.unlisted.map(({ path, why }) => `${JSON.stringify(path)}: ${oneLine(why, 500)}`),
    ),
    undecided: quotePaths(checks.undecided),
  });
}

function describeGates({ trial }: PlanSpec, { gates }: Checks): string[] {
  const share = Math.min(MAX_FAILURE_OUTPUT, Math.ceil(MAX_GATE_OUTPUT / gates.length));
  return gates.map(({ command, passed, flaky, detail, output }, at) => {
    const steady = passed ? 'passed' : `FAILED, ${detail}`;
    const result = flaky ? 'FLAKY: it failed as shown below, and passed when run again' : steady;
    return `\`${command}\`: ${result}.${describeOnBase(trial?.onBase[at])}\n${excerpt(output, share)}`.trim();
  });
}

function describeControl({ tree, probe }: Checks): string {
  if (!probe?.withoutTheChange) return '';
  const [failure] = probe.withoutTheChange;
  const without = probe.withNewFiles === tree ? 'its new files' : 'its edits to the existing code';
  if (failure) return `With the change's tests and without ${without}, a gate fails:\n\n${quoteFailure(failure)}`;
  if (probe.control === tree) return 'The change has only tests and their settings, so no gate can notice it.';
  return `Without ${without}, no gate that runs code fails.`;
}

function describeOldTests({ probe }: Checks): string {
  const [failure] = probe?.oldTests ?? [];
  return probe && failure ? `${quotePaths(probe.editedTests)}\n\n${quoteFailure(failure)}` : '';
}

function describeCriteria({ toJudge }: Checks): string {
  const numbered = (toJudge ?? []).map(
    ({ about, text }, at) =>
      `${at + 1}. ${about === 'skipped' ? 'The executor says that it skipped: ' : ''}${oneLine(text, 2000)}`,
  );
  return numbered.length ? quote('criteria', numbered.join('\n')) : '';
}

function describeFiles(changes: FileChange[]): string[] {
  const sizeOf = ({ insertions, deletions }: FileChange): string =>
    insertions === null ? '(binary: open it yourself)' : `+${insertions} -${deletions}`;
  return atMostListed(changes.map((change) => `${JSON.stringify(change.path)} ${sizeOf(change)}`));
}

function quoteFailure({ command, detail, output }: GateResult): string {
  return quote('failure', `\`${command}\`: ${detail}\n${excerpt(output, MAX_FAILURE_OUTPUT)}`.trim());
}

function quotePaths(paths: string[]): string {
  return quoteList('paths', atMostListed(paths.map((path) => JSON.stringify(path))));
}

function atMostListed(items: string[]): string[] {
  const more = items.length - MAX_LISTED_FILES;
  return more > 0
    ? [...items.slice(0, MAX_LISTED_FILES), `and ${more} more, which \`git diff --cached --stat\` lists`]
    : items;
}
