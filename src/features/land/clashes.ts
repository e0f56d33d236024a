// Each pull request is gated alone, and GitHub will merge one after the other.

import { Refusal } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import { listOf, oneLine } from '../../base/text/plain.js';
import type { RunStatus } from '../../model/status/run.js';
import type { GitHub } from '../../system/github/api.js';
import { readPullRequest } from '../../system/github/pull-requests.js';
import { readPublished } from '../../system/store/pull-requests.js';
import type { Target } from '../../work/change/target.js';
import { membersOf } from '../../work/combine/members.js';
import { passingLine, plansOf, queueOn } from './line.js';
import type { LandingContext } from './spec.js';

const MAX_TRIED_TOGETHER = 20;

/** Tries the open pull requests for a target together, the newest ones if there are many. */
export async function warnOfClashes(context: LandingContext, github: GitHub, target: Target): Promise<string[]> {
  const open = await openRuns(context, github, target);
  if (open.length < 2) return [];
  try {
    const { members } = await membersOf(context, open);
    const line = await passingLine(context, await queueOn(context, target.tip, members, context.spec));
    const conflicts = plansOf(members, line).filter(({ state, against }) => state === 'conflict' && against.length);
    return [
      ...conflicts.map(
        ({ plan, against, paths }) =>
          `The pull requests of plans ${listOf([...against, plan.id])} conflict with each other in ${listOf(paths)}.`,
      ),
      ...line.failures.flatMap(({ plan, brokenBy, command }) =>
        brokenBy
          ? `The pull requests of plans ${brokenBy} and ${plan} pass alone, and fail \`${oneLine(command, 120)}\` together.`
          : [],
      ),
    ];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [safeText(context, `The open pull requests were not tried together. ${error.message}`)];
  }
}

async function openRuns({ spec }: LandingContext, github: GitHub, { changes }: Target): Promise<RunStatus[]> {
  const runs: RunStatus[] = [];
  for (const change of changes.all) {
    const { link, onto, told } = readPublished(change.recordOf(change.first)) ?? {};
    if (link?.state !== 'open' || onto !== spec.onto || !change.standing || told !== change.standing.commit) continue;
    if ((await readPullRequest(github, link.number)).state === 'open') runs.push(change.standing.run);
    if (runs.length === MAX_TRIED_TOGETHER) break;
  }
  return runs;
}
