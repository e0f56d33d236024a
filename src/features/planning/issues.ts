import { resolve } from 'node:path';
import { isDiskFull, messageOf } from '../../base/errors.js';
import { readIfPresent, writeAtomically } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { safeText, withoutSecrets } from '../../base/safe-text.js';
import { head, oneLine } from '../../base/text/plain.js';
import { Backlog } from '../../system/backlog/folder.js';
import { createIssue, findIssue, requireIssueTracker } from '../../system/github/issues.js';
import { withLock } from '../../system/process/lock.js';
import { readNote } from './ask.js';
import { knownSecrets } from './secrets.js';
import type { PlanningContext } from './spec.js';
import { noteOf } from './writing/assignment.js';
import type { Saved } from './writing/save.js';

/** GitHub takes 65,536. */
const MAX_BODY_CHARACTERS = 65_000;
/** A model's word that a plan is harmless is not enough. Asking once too often costs little. */
const SENSITIVE =
  /securit|vulnerab|exploit|inject|traversal|bypass|credential|password|secret|\b(CVE|XSS|CSRF|SSRF|RCE)\b|\[redacted\]/i;

export type Publication = { issue: string } | { sensitiveIn: string } | { failure: string };

/** Publishes a saved plan as an issue, unless it has one, or is sensitive and nobody has agreed. */
export async function publishPlan(context: PlanningContext, key: string, confirmed: boolean): Promise<Publication> {
  const { home, repository } = context;
  const { id, path, sensitive } = readNote<Saved>(context, noteOf(key, 'saved'));
  const { text, plan } = new Backlog(repository.root, null).read(resolve(repository.root, path));
  const [title, body] = withoutSecrets([`Plan ${id}: ${plan.title}`, text] as const, await knownSecrets(context));
  // The marker finds an issue that was made just before a crash, or on another machine. The receipt finds an old one.
  const marker = `<!-- improve-plan: ${sha256(path).slice(0, 16)} -->`;
  try {
    if (!text) throw new Error('the file is gone or unreadable');
    const tracker = await requireIssueTracker(repository);
    const receipt = home.path('issues', sha256(tracker.url + marker).slice(0, 32));
    return await withLock(home.lock('issues', repository.root), async () => {
      const known = readIfPresent(receipt)?.toString() ?? (await findIssue(repository, tracker, marker));
      if (!known && !tracker.isPrivate && !confirmed && (sensitive || SENSITIVE.test(body))) {
        return { sensitiveIn: tracker.url };
      }
      const issue =
        known ??
        (await createIssue(repository, tracker, oneLine(title), `${marker}\n${head(body, MAX_BODY_CHARACTERS)}`));
      writeAtomically(receipt, issue);
      return { issue };
    });
  } catch (error) {
    if (isDiskFull(error)) throw error;
    return { failure: safeText(context, `${path} was not published: ${messageOf(error)}`) };
  }
}
