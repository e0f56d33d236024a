import { listOf } from '../../base/text/plain.js';
import type { Landed } from '../../model/status/landing.js';
import type { Backlog } from '../../system/backlog/folder.js';
import { readPullRequest } from '../../system/github/pull-requests.js';
import type { Published } from '../../system/store/pull-requests.js';
import { readPublished } from '../../system/store/pull-requests.js';
import type { Checkpoint } from '../../work/change/change.js';
import { missingDependencies } from '../../work/change/dependencies.js';
import type { Target } from '../../work/change/target.js';
import type { Hub } from './hub.js';
import { behind } from './select.js';

/** The target, or the branch of the open pull request that has all that this plan builds on. */
export async function baseFor(
  { hub, target, backlog, onto }: { hub: Hub; target: Target; backlog: Backlog; onto: string },
  missing: Checkpoint[],
): Promise<{ branch: string; tip: string; standsOn: Published['standsOn'] } | Partial<Landed>> {
  const open: { needed: Checkpoint; published: Published }[] = [];
  const unpublished: Checkpoint[] = [];
  for (const needed of missing) {
    const published = readPublished(needed.change.recordOf(needed.run));
    const found = published?.link && (await readPullRequest(hub.github, published.link.number));
    const isMerged = found?.state === 'merged' && found.base === onto;
    if (published && found?.state === 'open') open.push({ needed, published });
    else if (!isMerged || (await target.presenceOf(needed)).state === 'reverted') unpublished.push(needed);
  }
  if (unpublished.length) return behind(backlog, unpublished);
  const top = open.pop();
  if (!top) return { branch: onto, tip: target.tip, standsOn: null };
  if (hub.fork) {
    const against = [top.needed.run.plan.id];
    return {
      state: 'behind',
      against,
      detail: `it builds on plan ${against}, and a fork's pull requests cannot be stacked. Repeat this when that is merged.`,
    };
  }
  const tip = await hub.tipOf(top.published.branch);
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
