import { readJson, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { oneLine } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import type { Merged } from '../../model/status/integrate.js';
import { writeCommit } from '../../system/git/commit.js';
import { changedPaths } from '../../system/git/diff.js';
import { mergeTrees } from '../../system/git/merge.js';
import { isAncestor } from '../../system/git/repository.js';
import { ensureWorktree } from '../../system/git/worktree.js';
import { hasLanded } from '../execute/landed.js';
import type { IntegrationSpec, Member } from './admit.js';

export type IntegrationContext = StepContext<IntegrationSpec>;

/** What became of one member, and the branch's tip after it. */
export interface Merge extends Pick<Merged, 'state' | 'against' | 'paths'> {
  tip: string;
}

const MAX_NAMED = 10;

/** Merges the members in order, leaving out those that conflict, and checks the result out on a new branch. */
export async function mergeMembers(context: IntegrationContext): Promise<Merge[]> {
  const { home, repository, record, spec } = context;
  const merges = mergesOf(context);
  for (const member of spec.members.slice(merges.length)) {
    context.signal?.throwIfAborted();
    context.report?.(`plan ${oneLine(member.plan.id)} (${merges.length + 1} of ${spec.members.length})`);
    merges.push(await mergeOne(context, member, merges));
    writeJson(record.path('merges.json'), merges);
  }
  const path = record.worktree(repository.root);
  await ensureWorktree(home, repository, {
    path,
    commit: tipOf(context, merges),
    branch: record.branch,
    include: true,
  });
  return merges;
}

export function mergesOf({ record }: IntegrationContext): Merge[] {
  return readJson<Merge[]>(record.path('merges.json')) ?? [];
}

export function tipOf({ spec }: IntegrationContext, merges: Merge[]): string {
  return merges.at(-1)?.tip ?? spec.base;
}

async function mergeOne(context: IntegrationContext, member: Member, merges: Merge[]): Promise<Merge> {
  const { repository, spec } = context;
  const { checkpoint, plan } = member;
  const tip = tipOf(context, merges);
  const unchanged = { tip, against: [], paths: [] };
  const earlier = (state: Merge['state']): Member[] =>
    spec.members.filter((_, index) => merges[index]?.state === state);

  if (await hasLanded(repository, checkpoint, spec.base)) return { ...unchanged, state: 'already_merged' };
  const beneath = await idsOf(earlier('conflict'), (other) => isAncestor(repository, other.checkpoint, checkpoint));
  if (beneath.length) return { ...unchanged, state: 'behind', against: beneath };
  if (await isAncestor(repository, tip, checkpoint)) return { ...unchanged, state: 'merged', tip: checkpoint };

  const merged = await mergeTrees(repository, tip, checkpoint);
  if ('tree' in merged) {
    const message = `Merge plan ${oneLine(`${plan.id}: ${plan.title}`, 120)}\n`;
    return {
      ...unchanged,
      state: 'merged',
      tip: await writeCommit(repository, merged.tree, [tip, checkpoint], message),
    };
  }
  const against = await idsOf(earlier('merged'), (other) => clashes(context, other, member));
  const paths = merged.conflicts.slice(0, MAX_NAMED).map((path) => safeText(context, path, 200));
  return { tip, state: 'conflict', against, paths };
}

/** Whether the two conflict in a file that the first changed itself, and did not merely inherit. */
async function clashes({ repository }: IntegrationContext, first: Member, second: Member): Promise<boolean> {
  const merged = await mergeTrees(repository, first.checkpoint, second.checkpoint);
  if ('tree' in merged) return false;
  const own = await changedPaths(repository, first.base, first.checkpoint);
  // Git moves a file that is in a folder's way to "NAME~COMMIT".
  const paths = merged.conflicts.map((path) => path.replace(/~[0-9a-f]{40,}$/, ''));
  return paths.some((path) => own.some((changed) => changed === path || changed.startsWith(`${path}/`)));
}

async function idsOf(members: Member[], matches: (member: Member) => Promise<boolean>): Promise<string[]> {
  const ids: string[] = [];
  for (const member of members) if (ids.length < MAX_NAMED && (await matches(member))) ids.push(member.plan.id);
  return ids;
}
