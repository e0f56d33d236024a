// The last check before a branch moves or is pushed. It reads the commits themselves, and takes nothing from the code
// that built them.

import type { Project } from '../../engine/project.js';
import { logBetween } from '../../system/git/history.js';
import { verifyCommit } from './verify.js';

/** Why a branch must not go from `start` to `tip`, or null. Each new commit must verify as the work of one of these runs. */
export async function whyUnfitToLand(
  { home, repository }: Pick<Project, 'home' | 'repository'>,
  { start, tip, runs }: { start: string; tip: string; runs: string[] },
): Promise<string | null> {
  let parent = start;
  for (const { id, parents } of await logBetween(repository, start, tip)) {
    const name = `The commit ${id.slice(0, 10)}`;
    if (parents.join() !== parent) return `${name} is not in a line on ${start.slice(0, 10)}.`;
    const { run, checks } = await verifyCommit(home, repository, id);
    const fault = checks.find(({ passed }) => !passed);
    if (fault) return `${name} does not verify. ${fault.detail}`;
    if (!run || !runs.includes(run)) return `${name} is the work of ${run}, which was not named.`;
    parent = id;
  }
  return parent === tip ? null : `${tip.slice(0, 10)} does not go on from ${start.slice(0, 10)}.`;
}
