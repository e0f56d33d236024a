// Finding, opening and editing one plan's pull request.

import { renameSync } from 'node:fs';
import { safeText } from '../../base/safe-text.js';
import { NO_PLAN_FILE } from '../../model/status/run.js';
import { partNumberOf } from '../../plan/part-path.js';
import { issueOf } from '../../plan/publishing.js';
import { GitHubError } from '../../system/github/api.js';
import type { PullRequest } from '../../system/github/pull-requests.js';
import {
  addLabels,
  editPullRequest,
  findPullRequest,
  openPullRequest,
  readPullRequest,
  requestReviews,
} from '../../system/github/pull-requests.js';
import { publishedIssue } from '../../system/store/issues.js';
import type { Published, Written } from '../../system/store/pull-requests.js';
import { notePublished, publishedFile, readPublished } from '../../system/store/pull-requests.js';
import type { RunRecord } from '../../system/store/records.js';
import type { Member } from '../../work/combine/members.js';
import type { PlanSpec } from '../../work/run/spec.js';
import { bodyFor } from './description.js';
import type { Hub } from './hub.js';
import { hasLostItsBase, headOf, linkTo, ownerOfRepository } from './hub.js';
import type { Publishing } from './publishing.js';

/** Null if it has none, or needs a new one: its last was lost with the branch below it, or held only earlier parts. */
export async function currentPullRequest(
  { context, hub }: Publishing,
  member: Member,
  run: RunRecord,
  isLacking: boolean,
): Promise<PullRequest | null> {
  const published: Published = {
    branch: run.branch,
    pushes: [],
    ...readPublished(run),
    remote: hub.remote,
    onto: context.spec.onto,
  };
  notePublished(run, published);
  const found = await (published.link
    ? readPullRequest(hub.github, published.link.number)
    : findPullRequest(hub.github, headOf(hub, published.branch)));
  if (!found || found.number === published.replaces) return null;

  const isOfOtherParts =
    found.state !== 'open' &&
    !!partNumberOf(member.plan.path) &&
    !published.pushes.some(({ checkpoint }) => checkpoint === member.checkpoint);
  if (isLacking && (isOfOtherParts || (await hasLostItsBase(hub, found, published, context.home)))) {
    const anew = { link: undefined, written: undefined, told: undefined, isLabelled: false, replaces: found.number };
    notePublished(run, { ...anew, ...(isOfOtherParts && { branch: run.branch, pushes: [], amendments: [] }) });
    return null;
  }
  const isMergedBelow = isLacking && found.state === 'merged' && found.base !== published.onto;
  notePublished(run, { link: { ...linkTo(found), ...(isMergedBelow && { mergedInto: found.base }) } });
  return found;
}

/** A plan that was executed again goes on in the pull request that it has. */
export async function takeOverOpenPullRequest(
  { hub: { github }, target }: Publishing,
  { plan }: Member,
  run: RunRecord,
): Promise<void> {
  if (readPublished(run)?.link || plan.path === NO_PLAN_FILE || partNumberOf(plan.path)) return;
  for (const change of target.changes.ofPlan(plan.path)) {
    const earlier = change.recordOf(change.first);
    const { link } = readPublished(earlier) ?? {};
    if (link?.state !== 'open' || (await readPullRequest(github, link.number)).state !== 'open') continue;
    renameSync(publishedFile(earlier), publishedFile(run));
    return notePublished(run, { watcher: undefined });
  }
}

export async function openFor(
  { context, hub, files }: Publishing,
  run: RunRecord,
  { written, base }: { written: Written; base: string },
): Promise<PullRequest> {
  const { github, fork } = hub;
  const { text, path } = run.spec<PlanSpec>();
  const issue = issueOf(text) ?? publishedIssue(context.home, github.url, path);
  const isHere = issue?.toLowerCase().startsWith(`${github.url.toLowerCase()}/issues/`);
  const { branch } = readPublished(run) as Published;
  // Before the request, whose answer may be lost.
  notePublished(run, { written });
  return openPullRequest(github, {
    title: written.title,
    body: await bodyFor(files, written, isHere ? Number(issue?.split('/').at(-1)) : null),
    head: fork ? headOf(hub, branch) : branch,
    ...(fork && ownerOfRepository(fork) === ownerOfRepository(github) && { head_repo: fork.name }),
    base,
    draft: context.spec.draft ?? context.spec.settings.pullRequests?.draft,
  });
}

export async function bringUpToDate(
  { github }: Hub,
  found: PullRequest,
  edits: Parameters<typeof editPullRequest>[2],
): Promise<PullRequest> {
  return Object.keys(edits).length ? editPullRequest(github, found.number, edits) : found;
}

/** Once, so that what a person takes off stays off. A label or a reviewer that GitHub refuses stops nothing. */
export async function label(
  { context, hub, warnings }: Publishing,
  run: RunRecord,
  { number, url }: PullRequest,
): Promise<void> {
  if (readPublished(run)?.isLabelled) return;
  const { labels = [], reviewers = [] } = context.spec.settings.pullRequests ?? {};
  const warn = (what: string) => (error: unknown) => {
    if (!(error instanceof GitHubError) || error.retrySeconds) throw error;
    warnings.push(safeText(context, `${url} did not get its ${what}. ${error.message}`));
  };
  await addLabels(hub.github, number, labels).catch(warn('labels'));
  await requestReviews(hub.github, number, reviewers).catch(warn('reviewers'));
  notePublished(run, { isLabelled: true });
}
