import { readJson, writeJson } from '../../base/files.js';
import { oneLine } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import { writeCommit } from '../../system/git/commit.js';
import { mergeTrees, replayChange } from '../../system/git/merge.js';
import { isAncestor } from '../../system/git/repository.js';
import { ensureWorktree } from '../../system/git/worktree.js';
import type { Checkpoint } from '../../work/change/change.js';
import { Changes } from '../../work/change/changes.js';
import { missingDependencies } from '../../work/change/dependencies.js';
import { Target } from '../../work/change/target.js';
import { type Combination, combine, type Merge, tipOf } from '../../work/combine/combine.js';
import type { Member } from '../../work/combine/members.js';
import { backlogOf } from '../../work/combine/members.js';
import type { IntegrationSpec } from './admit.js';

export type IntegrationContext = StepContext<IntegrationSpec>;

/** Merges the members in order, leaving out those that conflict, and checks the result out on a new branch. */
export async function mergeMembers(context: IntegrationContext): Promise<Merge[]> {
  const { home, repository, record } = context;
  const combination = combinationOf(context);
  await combine(context, combination, () => writeJson(record.path('merges.json'), combination.merges));
  const path = record.worktree(repository.root);
  await ensureWorktree(home, repository, { path, commit: tipOf(combination), branch: record.branch, include: true });
  return combination.merges;
}

/** As far as it has come. */
export function combinationOf(context: IntegrationContext): Combination {
  const { home, record, repository, spec } = context;
  const start = new Target(Changes.in(home, repository.root), repository, spec.base);
  const checkpointOf = ({ run }: Member): Checkpoint => start.changes.of(run).checkpointOf(run);
  const missingFor = (member: Member) => missingDependencies(start, backlogOf(context), checkpointOf(member));
  const planKeys = new Set(spec.members.map((member) => checkpointOf(member).change.planKey));

  /** A plain merge brings along what it builds on. Otherwise only a replay shows what it takes back from landed work. */
  const mergedTree = async (tip: string, member: Member) => {
    const bringsMore = (await missingFor(member)).some(({ change }) => !planKeys.has(change.planKey));
    if (bringsMore) return mergeTrees(repository, tip, member.checkpoint);
    const { from } = await start.presenceOf(checkpointOf(member));
    const { tree, conflicts } = await replayChange(repository, { from, to: member.checkpoint }, tip);
    return conflicts ? { conflicts } : { tree };
  };

  return {
    start: spec.base,
    members: spec.members,
    merges: readJson<Merge[]>(record.path('merges.json')) ?? [],
    async wasMerged(member) {
      const { state } = await start.presenceOf(checkpointOf(member));
      return state === 'landed' ? 'already_merged' : state === 'reverted' ? state : null;
    },
    buildsOn: async (member, other) =>
      (await missingFor(member)).some(({ change }) => change.planKey === checkpointOf(other).change.planKey),
    async join(tip, member) {
      const { checkpoint, plan } = member;
      if (await isAncestor(repository, tip, checkpoint)) return { commit: checkpoint };
      const merged = await mergedTree(tip, member);
      if ('conflicts' in merged) return merged;
      const message = `Merge plan ${oneLine(`${plan.id}: ${plan.title}`, 120)}\n`;
      return { commit: await writeCommit(repository, merged.tree, [tip, checkpoint], message) };
    },
  };
}
