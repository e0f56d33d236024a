// A commit is read by people who have never heard of Improve. It opens with what was wrong and what changed, and
// Improve's evidence stands briefly below.

import { entryAt, writeAtomically } from '../../base/files.js';
import { redactFor, safeText } from '../../base/safe-text.js';
import { asCommitText, withoutGitHubMarks } from '../../base/text/commit-text.js';
import { list } from '../../base/text/markdown.js';
import { oneLine } from '../../base/text/plain.js';
import type { Assurance } from '../../model/status/assurance.js';
import { assurancesOf } from '../../model/status/assurance.js';
import type { RoundName } from '../../model/status/run.js';
import { EDITED_BY_HAND } from '../../model/status/run.js';
import { readHash } from '../../plan/identity.js';
import { signOff } from '../../system/git/commit.js';
import { Change } from '../../work/change/change.js';
import { requestsOf } from '../../work/change/earlier-reviews.js';
import { lastRound, readEvidence } from '../../work/run/evidence.js';
import { shownBy } from '../../work/run/shown.js';
import type { PlanContext } from '../../work/run/spec.js';
import {
  AMENDMENT_SUBJECT,
  agentsTrailer,
  proofTrailer,
  runTrailer,
  splitTrailers,
  TRAILERS,
  verdictsTrailer,
  waiverTrailers,
} from '../../work/run/trailers.js';

const MAX_LISTED = 10;

/** `ownersMessage` takes the place of the executor's title and description. */
export async function commitMessage(context: PlanContext, ownersMessage: string | null): Promise<string> {
  const { record, spec } = context;
  const round = lastRound(record) as RoundName;
  const shown = shownBy(context, round);
  const own = splitTrailers(redactFor(context, ownersMessage ?? ''));
  if (own.text) writeAtomically(record.path('owners-message'), '');
  // Each waiver has a trailer.
  const assurances = assurancesOf({ ...shown, attention: shown.attention.filter(({ kind }) => kind !== 'waived') });
  const evidence = [...storyOf(context), ...assurances.map(paragraphOf)].map(asCommitText);

  const agents = agentsTrailer(record.cast());
  const trailers = [
    ...new Set([...own.trailers, ...(spec.settings.signOff ? [await signOff(context.repository)] : [])]),
    `${TRAILERS.plan}: ${oneLine(spec.path, 1000)}`,
    `${TRAILERS.hash}: ${readHash(spec.hash).whole}`,
    runTrailer(record),
    `${TRAILERS.verdicts}: ${verdictsTrailer(record, spec)}`,
    ...(shown.proof ? [`${TRAILERS.proof}: ${proofTrailer(shown.proof)}`] : []),
    ...(agents ? [`${TRAILERS.agents}: ${agents}`] : []),
    ...waiverTrailers(spec),
  ];
  return `${[own.text || opening(context, round), ...evidence, trailers.join('\n')].join('\n\n')}\n`;
}

function opening(context: PlanContext, round: RoundName): string {
  const { home, record, spec } = context;
  const { title = '', description = '' } = readEvidence(record, round, 'checks')?.message ?? {};
  const planTitle = oneLine(safeText(context, spec.plan.title), 120);
  const isFurther = (spec.existing?.parent ?? spec.base) !== spec.base;
  const hasOwnersTitle = Change.of(home, record).records.some((one) => entryAt(one.path('owners-message')));
  // `land` gives such a change the subject of its first commit.
  const subject = isFurther && (!title || hasOwnersTitle) ? `${AMENDMENT_SUBJECT}${planTitle}"` : title || planTitle;
  return [withoutGitHubMarks(subject), asCommitText(description)].filter(Boolean).join('\n\n');
}

/** What people have added to the plan, so that none of it is taken for the executor's. */
function storyOf({ home, record, spec }: PlanContext): string[] {
  const requests = requestsOf(record, spec, '2').map((request) => `Asked for: ${oneLine(request, 500)}`);
  const byHand = Change.of(home, record).runs.flatMap(({ sinceThen }) =>
    sinceThen.filter((line) => line.startsWith(EDITED_BY_HAND)),
  );
  return [...requests.slice(-MAX_LISTED), ...new Set(byHand)];
}

function paragraphOf({ label, items }: Assurance): string {
  const room = label === 'Attention' ? items.length : MAX_LISTED;
  const more = items.length > room ? [`and ${items.length - room} more`] : [];
  return `${label}:\n${list([...items.slice(0, room).map((item) => oneLine(item, 400)), ...more])}`;
}
