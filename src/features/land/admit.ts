import { basename } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { countOf, listOf } from '../../base/text/plain.js';
import type { Spec } from '../../engine/context.js';
import type { Project } from '../../engine/project.js';
import { newStatus, type Status } from '../../model/status/common.js';
import { type LandingStatus, pending } from '../../model/status/landing.js';
import { branchNamed, currentBranch } from '../../system/git/branches.js';
import { whyBusy } from '../../system/git/fast-forward.js';
import { pushRemote } from '../../system/git/remote.js';
import { findCommit, installedHooks, type Repository } from '../../system/git/repository.js';
import { RunRecord } from '../../system/store/records.js';
import type { Member } from '../../work/combine/members.js';
import { openHub } from './hub.js';
import { type Destination, type LandingSpec, saveMembers } from './spec.js';

export interface LandOptions {
  onto?: string;
  pr?: boolean;
  watch?: boolean;
  draft?: boolean;
  budget?: number;
}

/** It asks nothing of the network. */
export async function destinationOf(repository: Repository, options: LandOptions): Promise<Destination> {
  const { pr, draft, watch = false, budget = null } = options;
  if (watch && !pr) throw new Refusal('usage', '--watch follows pull requests. Add --pr, or leave it out.');
  if (draft && !pr) throw new Refusal('usage', '--draft is for pull requests. Add --pr, or leave it out.');
  const named = options.onto && !pr ? await branchNamed(repository, options.onto) : null;
  const onto = named ?? options.onto ?? (await currentBranch(repository));
  if (!onto)
    throw new Refusal(
      'no_branch',
      'HEAD is on no branch. Switch to the one that the work is for, or name it with "land --onto".',
    );
  return { onto, remote: pr ? await pushRemote(repository) : null, watch, draft, budget };
}

/** Returns the target's tip. Refuses what would stop the landing at its very end. */
export async function requireReachable(repository: Repository, { onto, remote }: Destination): Promise<string> {
  const tip = remote
    ? await (await openHub(repository, remote)).tipOf(onto)
    : (await branchNamed(repository, onto)) && (await findCommit(repository, `refs/heads/${onto}`));
  if (!tip) {
    const fix = `${remote ? 'Push it first, or name' : 'Name'} another with "land --onto".`;
    throw new Refusal(
      'no_branch',
      `${remote ? `The remote "${remote}"` : repository.root} has no branch ${onto}. ${fix}`,
    );
  }
  const busy = !remote && (await whyBusy(repository, onto));
  if (busy) throw new Refusal('target_blocked', busy);
  return tip;
}

export async function admitLanding(
  { home, repository, spec }: Pick<Project, 'home' | 'repository'> & { spec: Spec },
  id: string,
  wanted: Omit<LandingSpec, keyof Spec>,
  { members, warnings = [], parent = null }: { members: Member[] } & Partial<Pick<Status, 'warnings' | 'parent'>>,
): Promise<LandingStatus> {
  const { onto, remote, budget, after } = wanted;
  const what = after ?? `${countOf(members.length, 'plan')} of ${basename(repository.root)}`;
  const title = remote ? `Pull requests for ${what}` : `Landing of ${what} on ${onto}`;
  const hooks = await installedHooks(repository, remote ? ['pre-push'] : ['post-merge', 'reference-transaction']);
  const skippedHooks = hooks.length ? [`Improve runs no git hooks, so your ${listOf(hooks)} hook is skipped.`] : [];
  const known = { id, title, parent, budget, repository: repository.root, host: home.host() };
  const status: LandingStatus = {
    ...newStatus({ kind: 'landing', ...known, warnings: [...warnings, ...skippedHooks] }),
    onto,
    remote,
    plans: members.map(pending),
    failures: [],
  };
  const record = new RunRecord(home, id);
  saveMembers(record, members);
  record.create(status, { ...spec, ...wanted } satisfies LandingSpec, repository.env);
  return status;
}
