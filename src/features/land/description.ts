// A pull request reads as a colleague's: what was wrong and what changed, in the repository's template. Attention and
// evidence follow, briefly.

import { withoutClosingWords, withoutGitHubMarks } from '../../base/text/commit-text.js';
import { code, list, paragraphs, text, textWithCode } from '../../base/text/markdown.js';
import { countOf, head, listOf, oneLine } from '../../base/text/plain.js';
import type { Assurance } from '../../model/status/assurance.js';
import { assurancesOf } from '../../model/status/assurance.js';
import type { RunStatus } from '../../model/status/run.js';
import { partNumberOf } from '../../plan/part-path.js';
import type { CommitFiles } from '../../system/git/commit-files.js';
import type { PullRequest } from '../../system/github/pull-requests.js';
import type { Written } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';
import { Change } from '../../work/change/change.js';
import { scrub } from '../../work/run/scrub.js';
import type { PlanSpec } from '../../work/run/spec.js';
import type { LandingContext } from './spec.js';

const MAX_TEMPLATE_CHARACTERS = 20_000;
const MAX_EVIDENCE_ITEMS = 30;
const TEMPLATE = /^(?:\.github\/|docs\/)?pull_request_template(?:\.md|\.txt)?$/i;
const COMMENT = /<!--.*?-->/gs;
const HEADING = /^#+ .*\n(?:\s*<!--[\s\S]*?-->)*/gm;
const ASKS_FOR_DESCRIPTION = /^.*\b(?:summary|description|overview|what|why|changes?|motivation|purpose|context)\b/i;
const ASKS_FOR_TICKS = /^.*\b(?:types?|kinds?|checklist|breaking)\b/i;

/** `runs` are one run, or the parts of one plan. */
export function writtenFor(context: LandingContext, runs: RunStatus[]): Written {
  const { home, repository, env } = context;
  const records = runs.flatMap((run) => Change.of(home, run).records);
  const local = { home, repository: repository.root, env, records };
  const shown = scrub(runs, local);
  const last = shown.at(-1) as RunStatus;
  const isInParts = !!partNumberOf(last.plan.path);
  const wholeTitle = isInParts ? new RunRecord(home, last.id).spec<PlanSpec>().plan.partOf?.title : undefined;
  const descriptionOf = ({ title, message }: RunStatus): string[] => [
    ...(isInParts ? [`**${text(message?.title || title)}**`] : []),
    ...paragraphs(message?.description ?? ''),
  ];
  return {
    title: withoutGitHubMarks(oneLine(scrub(wholeTitle ?? (last.message?.title || last.title), local), 200)),
    description: withoutClosingWords(shown.flatMap(descriptionOf).join('\n\n')),
    evidence: withoutClosingWords(evidenceOf(shown)),
  };
}

export async function bodyFor(
  files: CommitFiles,
  { description, evidence }: Written,
  issue: number | null,
): Promise<string> {
  const [path] = [...(await files.paths())].filter((one) => TEMPLATE.test(one)).sort();
  const template = tidied((path && (await files.read(path))) || '');
  const opening = [description, issue && `Closes #${issue}.`].filter(Boolean).join('\n\n');
  const at = placeForDescription(template);
  return [template.slice(0, at), opening, template.slice(at), evidence]
    .map((part) => part.trim())
    .filter(Boolean)
    .join('\n\n');
}

/** What to change of an open pull request. Whatever a person has reworded, added or ticked stays. */
export function editsFor(
  found: PullRequest,
  then: Written | undefined,
  now: Written,
): { title?: string; body?: string } {
  const swap = (body: string, old: string, fresh: string): string | null => {
    // A repeated step finds the old words inside the new ones.
    if (fresh.includes(old) && body.includes(fresh)) return body;
    return old && body.includes(old) ? body.replace(old, () => fresh) : null;
  };
  const opened =
    then?.description || found.body.includes(now.description) ? found.body : `${now.description}\n\n${found.body}`;
  const described = swap(opened, then?.description ?? '', now.description) ?? opened;
  const isCurrent = then?.evidence === now.evidence || described.includes(now.evidence);
  const body = isCurrent
    ? described
    : (swap(described, then?.evidence ?? '', now.evidence) ?? `${described}\n\n${now.evidence}`);
  return {
    ...(found.title === then?.title && now.title !== found.title && { title: now.title }),
    ...(body !== found.body && { body }),
  };
}

/** A comment that is left open would hide the evidence. */
function tidied(template: string): string {
  const kept = head(template, MAX_TEMPLATE_CHARACTERS)
    .replace(/^\uFEFF|\r/g, '')
    .trim();
  return kept.replace(COMMENT, '').includes('<!--') ? `${kept}\n-->` : kept;
}

/** Below the first heading that asks for it, and the hints that follow that in comments. Otherwise at the top. */
function placeForDescription(template: string): number {
  const blanked = template.replace(COMMENT, (comment) => comment.replaceAll('#', ' '));
  const place = [...`${blanked}\n`.matchAll(HEADING)].find(
    ([heading]) => ASKS_FOR_DESCRIPTION.test(heading) && !ASKS_FOR_TICKS.test(heading),
  );
  return place ? place.index + place[0].length : 0;
}

function evidenceOf(runs: RunStatus[]): string {
  const assurances = runs.flatMap(assurancesOf);
  const itemsOf = (labels: Assurance['label'][]): string[] => {
    const items = [...new Set(assurances.filter(({ label }) => labels.includes(label)).flatMap((one) => one.items))];
    const more = items.length - MAX_EVIDENCE_ITEMS;
    return [
      ...items.slice(0, MAX_EVIDENCE_ITEMS).map((item) => textWithCode(item, 500)),
      ...(more > 0 ? [`And ${more} more.`] : []),
    ];
  };
  const rounds = runs.flatMap(({ rounds: all }) => all.at(-1) ?? []);
  const commands = [...new Set(rounds.flatMap(({ gates }) => gates.map(({ command }) => code(oneLine(command, 200)))))];
  const findings = rounds.flatMap((round) => round.findings);
  const minor = findings.filter(({ severity }) => severity === 'MINOR').length;
  const verdict = findings.some(({ waived }) => waived) ? 'objected, and were overruled' : 'approved it';
  const attention = itemsOf(['Attention']);
  return [
    '---',
    attention.length > 0 && `**Attention**\n\n${list(attention)}`,
    '**Evidence**',
    list([
      commands.length ? `Passed: ${listOf(commands, 20)}.` : 'No check was run.',
      ...itemsOf(['Evidence', 'Judged, not run']),
      `Two model reviewers ${verdict}${minor ? `, with ${countOf(minor, 'minor remark')}` : ''}.`,
    ]),
  ]
    .filter(Boolean)
    .join('\n\n');
}
