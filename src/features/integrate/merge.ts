import { readJson, writeJson } from '../../base/files.js';
import { oneLine } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import { writeCommit } from '../../system/git/commit.js';
import { mergeTrees } from '../../system/git/merge.js';
import { isAncestor } from '../../system/git/repository.js';
import { ensureWorktree } from '../../system/git/worktree.js';
import { type Combination, combine, type Merge, tipOf } from '../../work/combine/combine.js';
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
export function combinationOf({ record, repository, spec }: IntegrationContext): Combination {
  return {
    start: spec.base,
    members: spec.members,
    merges: readJson<Merge[]>(record.path('merges.json')) ?? [],
    buildsOn: (member, other) => isAncestor(repository, other.checkpoint, member.checkpoint),
    async join(tip, { checkpoint, plan }) {
      if (await isAncestor(repository, tip, checkpoint)) return { commit: checkpoint };
      const merged = await mergeTrees(repository, tip, checkpoint);
      if ('conflicts' in merged) return merged;
      const message = `Merge plan ${oneLine(`${plan.id}: ${plan.title}`, 120)}\n`;
      return { commit: await writeCommit(repository, merged.tree, [tip, checkpoint], message) };
    },
  };
}
