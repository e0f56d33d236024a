// Adds checkpoints to a commit one by one, and leaves out those that conflict.

import { safeText } from '../../base/safe-text.js';
import { oneLine } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import type { Merged } from '../../model/status/integrate.js';
import { changedPaths } from '../../system/git/diff.js';
import { type Merge as Attempt, mergeTrees } from '../../system/git/merge.js';
import type { Member } from './members.js';

export interface Combination {
  start: string;
  members: Member[];
  /** One for each member so far. */
  merges: Merge[];
  join: (tip: string, member: Member) => Promise<Attempt<{ commit: string }>>;
  /** What to say of a member that is not to be added, since the start has had it. */
  wasMerged?: (member: Member) => Promise<'already_merged' | 'reverted' | null>;
  buildsOn: (member: Member, other: Member) => Promise<boolean>;
}

/** What became of one member, and the tip after it. */
export interface Merge extends Pick<Merged, 'state' | 'against' | 'paths'> {
  tip: string;
}

const MAX_NAMED = 10;

/** Fills in the merges that are missing. */
export async function combine(context: StepContext, combination: Combination, onMerge = (): void => {}): Promise<void> {
  const { members, merges } = combination;
  for (const member of members.slice(merges.length)) {
    context.signal?.throwIfAborted();
    context.report?.(`plan ${oneLine(member.plan.id)} (${merges.length + 1} of ${members.length})`);
    merges.push(await mergeOne(context, combination, member));
    onMerge();
  }
}

export function tipOf({ start, merges }: Combination): string {
  return merges.at(-1)?.tip ?? start;
}

export function namedPaths(context: StepContext, conflicts: string[]): string[] {
  return conflicts.slice(0, MAX_NAMED).map((path) => safeText(context, path, 200));
}

async function mergeOne(context: StepContext, combination: Combination, member: Member): Promise<Merge> {
  const { members, merges, join, wasMerged, buildsOn } = combination;
  const tip = tipOf(combination);
  const unchanged = { tip, against: [], paths: [] };
  const earlier = (state: Merge['state']): Member[] => members.filter((_, index) => merges[index]?.state === state);

  const settled = await wasMerged?.(member);
  if (settled) return { ...unchanged, state: settled };
  const leftOut = [...earlier('conflict'), ...earlier('reverted'), ...earlier('behind')];
  const needed = await idsOf(leftOut, (other) => buildsOn(member, other));
  if (needed.length) return { ...unchanged, state: 'behind', against: needed };

  const joined = await join(tip, member);
  if ('commit' in joined) return { ...unchanged, state: 'merged', tip: joined.commit };
  const against = await idsOf(earlier('merged'), (other) => clashes(context, other, member));
  return { tip, state: 'conflict', against, paths: namedPaths(context, joined.conflicts) };
}

/** Whether the two conflict in a file that the first changed itself, and did not merely inherit. */
async function clashes({ repository }: StepContext, first: Member, second: Member): Promise<boolean> {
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
