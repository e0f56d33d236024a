import { sha256 } from '../../base/ids.js';
import { withoutClosingWords } from '../../base/text/commit-text.js';
import { paragraphs, text } from '../../base/text/markdown.js';
import type { GitHub } from '../../system/github/api.js';
import { commentOnce } from '../../system/github/issues.js';
import { OWN_MARK, replyOnce } from '../../system/github/reviews.js';
import type { Reply } from '../../system/store/pull-requests.js';
import type { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../../work/run/spec.js';

/** Posts the executor's replies, each where its point was made. Those with no thread share one comment. */
export async function postReplies(
  github: GitHub,
  number: number,
  replies: Reply[],
  push: { id: string; note: string } | null,
): Promise<void> {
  const rest: string[] = [];
  for (const { key, title, thread, text: words } of replies) {
    const body = withoutClosingWords(paragraphs(words).join('\n\n'));
    const isPosted = thread !== undefined && (await replyOnce(github, number, thread, markerFor(key), body));
    if (!isPosted) rest.push(`> ${withoutClosingWords(text(title))}\n\n${body}`);
  }
  const marker = push ? `${OWN_MARK}run: ${push.id} -->` : markerFor(replies.map(({ key }) => key).join());
  if (push || rest.length)
    await commentOnce(github, number, marker, [push?.note, ...rest].filter(Boolean).join('\n\n'));
}

/** What a further commit is, for those who follow the pull request. */
export function noteOnPush(run: RunRecord, head: string): { id: string; note: string } {
  const { existing } = run.spec<PlanSpec>();
  const what = existing?.conflicts
    ? 'resolves the conflict'
    : existing?.feedback
      ? 'takes up the feedback'
      : 'amends this';
  return { id: run.name, note: `${head} ${what}.` };
}

function markerFor(key: string): string {
  return `${OWN_MARK}reply: ${sha256(key).slice(0, 16)} -->`;
}
