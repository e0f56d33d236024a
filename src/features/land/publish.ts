// One pull request for each plan. Every step looks first at what is there, so all of it may be repeated.

import { oneLine } from '../../base/text/plain.js';
import type { Recorded } from '../../model/inputs.js';
import { commandFor } from '../../model/moves.js';
import { isDelivered, type Landed, pending } from '../../model/status/landing.js';
import { arePartsOfOnePlan, wholePathOf } from '../../plan/part-path.js';
import { mayDescribeAWeakness } from '../../plan/publishing.js';
import { readCommit } from '../../system/git/commit.js';
import { CommitFiles } from '../../system/git/commit-files.js';
import { remoteTip } from '../../system/git/remote.js';
import type { PullRequest } from '../../system/github/pull-requests.js';
import { withLock } from '../../system/process/lock.js';
import type { Written } from '../../system/store/pull-requests.js';
import { notePublished, type Published, readPublished } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';
import type { Checkpoint } from '../../work/change/change.js';
import type { Member } from '../../work/combine/members.js';
import { backlogOf, memberOf } from '../../work/combine/members.js';
import { isApprovedByAnother } from '../../work/run/approval.js';
import type { PlanSpec } from '../../work/run/spec.js';
import { warnOfClashes } from './clashes.js';
import { commitRulesWarning } from './commit-rules.js';
import { Consent, weaknessQuestion } from './consent.js';
import { editsFor, writtenFor } from './description.js';
import { linkTo, openHub } from './hub.js';
import type { Publishing } from './publishing.js';
import { bringUpToDate, currentPullRequest, label, openFor, takeOverOpenPullRequest } from './pull-request.js';
import { pushBranch } from './push.js';
import { noteOnPush, postReplies } from './replies.js';
import { checkpointOf, select, targetAt } from './select.js';
import { type LandingContext, type Progress, readMembers } from './spec.js';
import { baseFor } from './stacking.js';
import { admitWatcher } from './watch.js';

const MAX_FAILURES = 20;

export async function publishAll(context: LandingContext): Promise<Progress> {
  const { home, record, repository, spec, signal } = context;
  const { remote, onto } = spec;
  if (!remote) throw new Error(`${record.id} was not asked for pull requests.`);
  const hub = await openHub(repository, remote);
  const tip = await hub.tipOf(onto);
  if (!tip) throw new Error(`${hub.github.name} has no branch ${onto}. Push it first.`);
  const publishing: Publishing = {
    context,
    hub,
    target: targetAt(context, tip),
    files: new CommitFiles(repository, tip),
    backlog: backlogOf(context),
    consent: new Consent(record),
    failures: [],
    warnings: [],
  };

  const members = readMembers(record);
  const outcomes = new Map<Member, Partial<Landed>>();
  const watchers: Recorded[] = [];
  // A plan's last part brings the others along.
  const leadOf = (member: Member): Member =>
    members.findLast(({ plan }) => arePartsOfOnePlan(plan.path, member.plan.path)) ?? member;
  const leads = new Set(members.map(leadOf));
  for (const member of leads) {
    context.report?.(`plan ${oneLine(member.plan.id)} (${outcomes.size + 1} of ${leads.size})`);
    const run = new RunRecord(home, member.run);
    const work = async (): Promise<Partial<Landed>> => {
      const found = await publishOne(publishing, member, run);
      const { link } = readPublished(run) ?? {};
      if (spec.watch && link?.state === 'open' && isDelivered({ ...pending(member), ...found })) {
        watchers.push(...admitWatcher(context, run, link, leads.size));
      }
      return { ...found, pullRequest: link?.url ?? null };
    };
    const lock = home.lock('pull-request', `${repository.root} ${wholePathOf(member.plan.path)}`);
    outcomes.set(member, await withLock(lock, work, signal));
  }
  publishing.consent.save();
  const plans = members.map((member) => ({ ...pending(member), ...outcomes.get(leadOf(member)) }));
  const hasPushed = plans.some(({ state }) => state === 'opened' || state === 'updated');
  const warnings = [
    ...publishing.warnings,
    ...(hasPushed ? await warnOfClashes(context, hub.github, publishing.target) : []),
  ];
  return { plans, failures: publishing.failures.slice(0, MAX_FAILURES), warnings, watchers };
}

async function publishOne(publishing: Publishing, member: Member, run: RunRecord): Promise<Partial<Landed>> {
  const { context, hub, target, backlog, consent } = publishing;
  const { home, repository, spec } = context;
  const selected = await select(target, backlog, member, spec);
  if (!('member' in selected) && selected.state !== 'already_landed') return selected;
  const isLacking = 'member' in selected;

  await takeOverOpenPullRequest(publishing, member, run);
  const found = await currentPullRequest(publishing, member, run, isLacking);
  const published = readPublished(run) as Published;
  if (found && found.state !== 'open') return whyOver(found, published, member, { isLacking, again: !!spec.again });
  if (!found && !isLacking) return { state: 'already_landed' };

  const missing = isLacking ? selected.missing : [];
  const isOwnPart = ({ run: { plan } }: Checkpoint): boolean => arePartsOfOnePlan(plan.path, member.plan.path);
  const members = [
    ...(await Promise.all(missing.filter(isOwnPart).map((part) => memberOf(context, part.run)))),
    member,
  ];
  for (const part of members) {
    const stopped = part === member ? selected : await select(target, backlog, part, spec);
    if (!('member' in stopped) && stopped.state !== 'already_landed') return stopped;
    if (spec.after && isApprovedByAnother(new RunRecord(home, part.run))) {
      return refused(`it was approved through Temporal's port. To push it, run: ${commandFor('land', part.run)} --pr`);
    }
  }
  const base = await baseFor(
    { ...publishing, onto: spec.onto },
    missing.filter((one) => !isOwnPart(one)),
  );
  if (!('tip' in base)) return base;
  const head = await remoteTip(repository, hub.remote, published.branch);
  const written = writtenFor(
    context,
    members.map((one) => checkpointOf(target, one).run),
  );
  if (await needsConsent(publishing, members, { published, written, isPublic: !!head })) {
    if (!consent.has(weaknessQuestion(run))) return { state: 'sensitive' };
    notePublished(run, { mayBeSensitive: true });
  }

  const pushed = await pushBranch(context, consent, members, published, { onto: target.at(base.tip), head });
  if ('leftOut' in pushed) {
    publishing.failures.push(...(pushed.failures ?? []));
    return pushed.leftOut;
  }
  // A base that a person has chosen since stays.
  const isRetargeted = found && ![found.base, published.base].includes(base.branch);
  const opened = found
    ? await bringUpToDate(hub, found, {
        ...editsFor(found, published.written, written),
        ...(isRetargeted && { base: base.branch }),
      })
    : await openFor(publishing, run, { written, base: base.branch });
  notePublished(run, { link: linkTo(opened), written });
  await label(publishing, run, opened);
  const isAmended = found && published.told && published.told !== member.checkpoint;
  await postReplies(
    hub.github,
    opened.number,
    published.replies ?? [],
    isAmended ? noteOnPush(run, pushed.head) : null,
  );
  const { branch, standsOn } = base;
  notePublished(run, { head: pushed.head, base: branch, told: member.checkpoint, standsOn, replies: [] });

  const message = pushed.isNew && (await readCommit(repository, pushed.head))?.message;
  const warning = message && (await commitRulesWarning(publishing.files, member.plan.id, message));
  if (warning) publishing.warnings.push(warning);
  return { state: found ? (pushed.isNew || isRetargeted ? 'updated' : 'open') : 'opened', commit: pushed.head };
}

function whyOver(
  { url, state, head }: PullRequest,
  { link, pushes, onto }: Published,
  { run, checkpoint }: Member,
  { isLacking, again }: { isLacking: boolean; again: boolean },
): Partial<Landed> {
  if (state === 'closed')
    return isLacking
      ? refused(`${url} was closed. Reopen it, or execute the plan with --again.`)
      : { state: 'already_landed' };
  if (link?.mergedInto) {
    return {
      state: 'behind',
      detail: `${url} was merged into ${link.mergedInto}, and reaches ${onto} with that branch's pull request.`,
    };
  }
  if (again && isLacking) return refused(`${url} was merged. To bring its work back, pull, and land it without --pr.`);
  const merged = pushes.findLast(({ commit }) => commit === head) ?? pushes.at(-1);
  if (!merged || merged.checkpoint === checkpoint) return { state: 'already_landed' };
  return refused(
    `${url} was merged before its last change. To take that, pull, and then run: ${commandFor('land', run)}`,
  );
}

/** All that would be published is screened: the plan's text, the description, the commits' messages and the replies. */
async function needsConsent(
  { context, hub }: Publishing,
  members: Member[],
  { published, written, isPublic }: { published: Published; written: Written; isPublic: boolean },
): Promise<boolean> {
  if (hub.github.isPrivate || published.mayBeSensitive) return false;
  const plans = members.map(({ run }) => new RunRecord(context.home, run).spec<PlanSpec>().text);
  // Earlier releases asked about the plan alone, and kept no note of the answer.
  if (plans.some(mayDescribeAWeakness)) return !isPublic;
  const commits = await Promise.all(members.map(({ checkpoint }) => readCommit(context.repository, checkpoint)));
  const texts = [
    ...Object.values(written),
    ...commits.map((commit) => commit?.message ?? ''),
    ...(published.replies ?? []).map(({ text }) => text),
  ];
  return texts.some(mayDescribeAWeakness);
}

function refused(detail: string): Partial<Landed> {
  return { state: 'refused', detail };
}
