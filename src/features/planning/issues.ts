import { resolve } from 'node:path';
import { isDiskFull, messageOf } from '../../base/errors.js';
import { safeText, withoutSecrets } from '../../base/safe-text.js';
import { withoutGitHubMarks, withoutMentions } from '../../base/text/commit-text.js';
import { head, oneLine } from '../../base/text/plain.js';
import { issueOf, mayDescribeAWeakness } from '../../plan/publishing.js';
import { Backlog } from '../../system/backlog/folder.js';
import { createIssue, findIssue, requireIssueTracker } from '../../system/github/issues.js';
import { withLock } from '../../system/process/lock.js';
import { markerFor, notePublishedIssue, publishedIssue } from '../../system/store/issues.js';
import { readNote } from './ask.js';
import { knownSecrets } from './secrets.js';
import type { PlanningContext } from './spec.js';
import { noteOf } from './writing/assignment.js';
import type { Saved } from './writing/save.js';

/** GitHub takes 65,536. */
const MAX_BODY_CHARACTERS = 65_000;

export type Publication = { issue: string } | { sensitiveIn: string } | { failure: string };

/** Publishes a saved plan as an issue, unless it has one, or is sensitive and nobody has agreed. */
export async function publishPlan(context: PlanningContext, key: string, confirmed: boolean): Promise<Publication> {
  const { home, repository } = context;
  const { id, path, sensitive } = readNote<Saved>(context, noteOf(key, 'saved'));
  const { text, plan } = new Backlog(repository.root, null).read(resolve(repository.root, path));
  const [title, body] = withoutSecrets([`Plan ${id}: ${plan.title}`, text] as const, await knownSecrets(context));
  // The marker finds an issue that was made just before a crash, or on another machine. The receipt finds an old one.
  const marker = markerFor(path);
  try {
    if (!text) throw new Error('the file is gone or unreadable');
    const tracker = await requireIssueTracker(repository);
    return await withLock(home.lock('issues', repository.root), async () => {
      const known = issueOf(text) ?? publishedIssue(home, tracker.url, path) ?? (await findIssue(tracker, marker));
      if (!known && !tracker.isPrivate && !confirmed && (sensitive || mayDescribeAWeakness(body))) {
        return { sensitiveIn: tracker.url };
      }
      const issue =
        known ??
        (await createIssue(
          tracker,
          withoutGitHubMarks(oneLine(title)),
          `${marker}\n${head(withoutMentions(body), MAX_BODY_CHARACTERS)}`,
        ));
      notePublishedIssue(home, tracker.url, path, issue);
      return { issue };
    });
  } catch (error) {
    if (isDiskFull(error)) throw error;
    return { failure: safeText(context, `${path} was not published: ${messageOf(error)}`) };
  }
}
