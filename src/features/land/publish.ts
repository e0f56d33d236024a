// One pull request for each plan. Every step looks first at what is there, so all of it may be repeated.

import { renameSync } from 'node:fs';
import { safeText } from '../../base/safe-text.js';
import { countOf, listOf, oneLine } from '../../base/text/plain.js';
import type { Recorded } from '../../model/inputs.js';
import { commandFor } from '../../model/moves.js';
import type { Failure } from '../../model/status/integrate.js';
import { isDelivered, type Landed, pending } from '../../model/status/landing.js';
import { NO_PLAN_FILE, type RunStatus } from '../../model/status/run.js';
import { issueOf, mayDescribeAWeakness } from '../../plan/publishing.js';
import type { Backlog } from '../../system/backlog/folder.js';
import { remoteTip } from '../../system/git/remote.js';
import { commentOnce } from '../../system/github/issues.js';
import {
  findPullRequest,
  openPullRequest,
  type PullRequest,
  readPullRequest,
  retarget,
} from '../../system/github/pull-requests.js';
import { type GitHubRepository, openGitHub } from '../../system/github/repository.js';
import { withLock } from '../../system/process/lock.js';
import { publishedIssue } from '../../system/store/issues.js';
import { notePublished, type Published, publishedFile, readPublished } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';
import type { Checkpoint } from '../../work/change/change.js';
import { missingDependencies } from '../../work/change/dependencies.js';
import type { Target } from '../../work/change/target.js';
import type { Member } from '../../work/combine/members.js';
import { backlogOf } from '../../work/combine/members.js';
import { isApprovedByAnother } from '../../work/run/approval.js';
import type { PlanSpec } from '../../work/run/spec.js';
import { warnOfClashes } from './clashes.js';
import { Consent, weaknessQuestion } from './consent.js';
import { pushBranch } from './push.js';
import { behind, select, targetAt } from './select.js';
import { type LandingContext, type Progress, readMembers } from './spec.js';
import { admitWatcher } from './watch.js';

const MAX_FAILURES = 20;

interface Publishing {
  context: LandingContext;
  github: GitHubRepository;
  remote: string;
  /** The branch that the work is for, on the remote. */
  target: Target;
  backlog: Backlog;
  reportOn: (run: RunStatus) => string;
  consent: Consent;
  failures: Failure[];
}

/** `reportOn` gives a pull request's description. */
export async function publishAll(context: LandingContext, reportOn: Publishing['reportOn']): Promise<Progress> {
  const { home, record, repository, spec, signal } = context;
  const { remote, onto } = spec;
  if (!remote) throw new Error(`${record.id} was not asked for pull requests.`);
  const github = await openGitHub(repository, remote);
  const tip = await remoteTip(repository, remote, onto);
  if (!tip) throw new Error(`The remote "${remote}" has no branch ${onto}. Push it first.`);
  const target = targetAt(context, tip);
  const consent = new Consent(record);
  const publishing: Publishing = {
    context,
    github,
    remote,
    target,
    backlog: backlogOf(context),
    reportOn,
    consent,
    failures: [],
  };

  const members = readMembers(record);
  const plans: Landed[] = [];
  const watchers: Recorded[] = [];
  for (const member of members) {
    context.report?.(`plan ${oneLine(member.plan.id)} (${plans.length + 1} of ${members.length})`);
    const run = new RunRecord(home, member.run);
    const work = async (): Promise<Landed> => {
      const found = { ...pending(member), ...(await publishOne(publishing, member, run)) };
      const { link } = readPublished(run) ?? {};
      if (spec.watch && link?.state === 'open' && isDelivered(found)) {
        watchers.push(...admitWatcher(context, run, link, members.length));
      }
      return { ...found, pullRequest: link?.url ?? null };
    };
    plans.push(await withLock(home.lock('pull-request', `${repository.root} ${member.plan.path}`), work, signal));
  }
  consent.save();
  const hasPushed = plans.some(({ state }) => state === 'opened' || state === 'updated');
  const warnings = hasPushed ? await warnOfClashes(context, github, target) : [];
  return { plans, failures: publishing.failures.slice(0, MAX_FAILURES), warnings, watchers };
}

async function publishOne(publishing: Publishing, member: Member, run: RunRecord): Promise<Partial<Landed>> {
  const { context, github, remote, target, backlog, consent } = publishing;
  const { repository, spec } = context;
  const refused = (detail: string): Partial<Landed> => ({ state: 'refused', detail });
  const selected = await select(target, backlog, member, spec);
  if (!('member' in selected) && selected.state !== 'already_landed') return selected;

  await takeOverOpenPullRequest(publishing, member, run);
  const published: Published = { branch: run.branch, pushes: [], ...readPublished(run), remote, onto: spec.onto };
  notePublished(run, published);
  const found = await (published.link
    ? readPullRequest(github, published.link.number)
    : findPullRequest(github, published.branch));
  if (found) notePublished(run, { link: found });

  if (found?.state === 'closed')
    return refused(`${found.url} was closed. Reopen it, or execute the plan with --again.`);
  if (found?.state === 'merged') {
    if (spec.again && 'member' in selected) {
      return refused(`${found.url} was merged. To bring its work back, pull, and land it without --pr.`);
    }
    const merged = published.pushes.find(({ commit }) => commit === found.head) ?? published.pushes.at(-1);
    if (!merged || merged.checkpoint === member.checkpoint) return { state: 'already_landed' };
    return refused(
      `${found.url} was merged before its last change. To take that, pull, and then run: ${commandFor('land', run.id)}`,
    );
  }
  if (!found && !('member' in selected)) return { state: 'already_landed' };
  if (spec.after && isApprovedByAnother(run))
    return refused(`it was approved through Temporal's port. To push it, run: ${commandFor('land', run.id)} --pr`);

  const base = await baseFor(publishing, 'member' in selected ? selected.missing : []);
  if (!('tip' in base)) return base;
  const head = await remoteTip(repository, remote, published.branch);
  const { text } = run.spec<PlanSpec>();
  if (!head && !github.isPrivate && mayDescribeAWeakness(text) && !consent.has(weaknessQuestion(run)))
    return { state: 'sensitive' };

  const pushed = await pushBranch(context, consent, member, published, { onto: target.at(base.tip), head });
  if ('leftOut' in pushed) {
    publishing.failures.push(...(pushed.failures ?? []));
    return pushed.leftOut;
  }
  // A base that a person has chosen since stays.
  const isRetargeted = found && ![found.base, published.base].includes(base.branch);
  if (isRetargeted) await retarget(github, found.number, base.branch);
  const opened =
    found ??
    (await openPullRequest(github, { ...describe(publishing, run), head: published.branch, base: base.branch }));
  if (published.told && published.told !== member.checkpoint) await reply(github, opened, run, pushed.head);
  const { branch, standsOn } = base;
  notePublished(run, { link: opened, head: pushed.head, base: branch, told: member.checkpoint, standsOn });
  return { state: found ? (pushed.isNew || isRetargeted ? 'updated' : 'open') : 'opened', commit: pushed.head };
}

/** The target, or the branch of the open pull request that has all that this plan builds on. */
async function baseFor(
  { context, github, remote, target, backlog }: Publishing,
  missing: Checkpoint[],
): Promise<{ branch: string; tip: string; standsOn: Published['standsOn'] } | Partial<Landed>> {
  const open: { needed: Checkpoint; published: Published }[] = [];
  const unpublished: Checkpoint[] = [];
  for (const needed of missing) {
    const published = readPublished(needed.change.recordOf(needed.run));
    const state = published?.link && (await readPullRequest(github, published.link.number)).state;
    if (published && state === 'open') open.push({ needed, published });
    else if (state !== 'merged' || (await target.presenceOf(needed)).state === 'reverted') unpublished.push(needed);
  }
  if (unpublished.length) return behind(backlog, unpublished);
  const top = open.pop();
  if (!top) return { branch: context.spec.onto, tip: target.tip, standsOn: null };
  const tip = await remoteTip(context.repository, remote, top.published.branch);
  if (!tip) return behind(backlog, [top.needed]);

  const belowTop = (await missingDependencies(target, backlog, top.needed)).map(({ change }) => change);
  const beside = open.filter(({ needed }) => !belowTop.includes(needed.change));
  if (beside.length) {
    const against = [...beside, top].map(({ needed }) => needed.run.plan.id).slice(0, 10);
    return {
      state: 'behind',
      against,
      detail: `it builds on plans ${listOf(against)}, and can be based on only one pull request. Repeat this when the others are merged.`,
    };
  }
  return {
    branch: top.published.branch,
    tip,
    standsOn: { run: top.needed.run.id, root: String(top.published.pushes.at(-1)?.root) },
  };
}

/** A plan that was executed again goes on in the pull request that it has. */
async function takeOverOpenPullRequest(
  { github, target }: Publishing,
  { plan }: Member,
  run: RunRecord,
): Promise<void> {
  if (readPublished(run)?.link || plan.path === NO_PLAN_FILE) return;
  for (const change of target.changes.ofPlan(plan.path)) {
    const earlier = change.recordOf(change.first);
    const { link } = readPublished(earlier) ?? {};
    if (link?.state !== 'open' || (await readPullRequest(github, link.number)).state !== 'open') continue;
    renameSync(publishedFile(earlier), publishedFile(run));
    return notePublished(run, { watcher: undefined });
  }
}

function describe({ context, github, reportOn }: Publishing, run: RunRecord): { title: string; body: string } {
  const status = run.status() as RunStatus;
  const issue = issueOf(run.spec<PlanSpec>().text) ?? publishedIssue(context.home, github.url, status.plan.path);
  const isHere = issue?.toLowerCase().startsWith(`${github.url.toLowerCase()}/issues/`);
  const report = reportOn(status);
  return {
    title: oneLine(safeText(context, status.title), 200),
    body: `${isHere ? `Closes #${issue?.split('/').at(-1)}.\n\n` : ''}${report}`,
  };
}

function reply(github: GitHubRepository, { number }: PullRequest, run: RunRecord, head: string): Promise<void> {
  const { gates, existing } = run.spec<PlanSpec>();
  const what = existing?.feedback
    ? 'answers the feedback'
    : existing?.conflicts
      ? 'resolves the conflict'
      : 'changes this';
  const words = `${head} ${what}. It has passed ${countOf(gates.length, 'gate')} and both of Improve's reviews.`;
  return commentOnce(github, number, `<!-- improve-run: ${run.name} -->`, words);
}
