import { basename } from 'node:path';
import * as z from 'zod';
import { newId } from '../base/ids.js';
import { validate } from '../base/validate.js';
import { openProject } from '../engine/project.js';
import { admitLanding, destinationOf, requireReachable } from '../features/land/admit.js';
import { lineUp, plansOf, queueOn } from '../features/land/line.js';
import { ownerOptions } from '../model/options.js';
import type { Landed, LandingStatus } from '../model/status/landing.js';
import type { Repository } from '../system/git/repository.js';
import { findRepository, pathsOf } from '../system/git/repository.js';
import { readPublished } from '../system/store/pull-requests.js';
import { listStatuses, RunRecord } from '../system/store/records.js';
import { membersOf } from '../work/combine/members.js';
import type { Caller } from './caller.js';
import { sourcesNamedBy } from './integrate.js';
import { launch } from './launch.js';
import type { View } from './status.js';

const landRequest = ownerOptions.pick({ pr: true, watch: true, budget: true }).extend({
  /** Batches or runs, of one repository. */
  ids: z.array(z.string().min(1)).min(1),
  /** By default the current branch. With `pr`, it is the remote's branch of that name. */
  onto: z
    .string()
    .regex(/^[^\s~^:?*[\\-][^\s~^:?*[\\]{0,250}$/, 'expected the name of a branch')
    .optional(),
  /** Have the executor resolve conflicts. */
  resolve: z.boolean().default(false),
  /** With `pr`: open them as drafts. */
  draft: z.boolean().optional(),
  /** Land work that was reverted too. */
  again: z.boolean().optional(),
});

export type LandRequest = z.input<typeof landRequest>;

export interface LandingPreview {
  onto: string;
  remote: string | null;
  /** Those that are pending apply cleanly. No gate has been run. */
  plans: Landed[];
  warnings: string[];
}

/** Starts putting checkpoints on a branch, or into pull requests, and returns the landing's status at once. */
export async function land(caller: Caller, request: LandRequest): Promise<View<LandingStatus>> {
  const { project, wanted, found } = await survey(caller, request);
  const id = newId(`land-${basename(project.repository.root)}`);
  return launch(caller, project, () => admitLanding(project, id, wanted, found));
}

/** What `land` would try, with no server and no side effect. */
export async function previewLanding(caller: Caller, request: LandRequest): Promise<LandingPreview> {
  const { project, wanted, found, tip } = await survey(caller, request);
  const context = { ...project, env: project.repository.env, record: new RunRecord(caller.home, 'preview') };
  const line = await lineUp(context, await queueOn(project, tip, found.members, wanted));
  return { onto: wanted.onto, remote: wanted.remote, plans: plansOf(found.members, line), warnings: found.warnings };
}

async function survey(caller: Caller, request: LandRequest) {
  const { ids, resolve, again, ...options } = validate(landRequest, request, 'land');
  const sources = await sourcesNamedBy(caller, ids);
  const project = await openProject(caller, String(sources[0]?.repository));
  const found = await membersOf(project, sources);
  // A pull request keeps its target, whichever branch the user is on by now.
  const published = options.pr ? found.members.map(({ run }) => readPublished(new RunRecord(caller.home, run))) : [];
  const onto = options.onto ?? published.find((one) => one?.link)?.onto;
  const checkout = await checkoutOf(caller, project.repository);
  const wanted = {
    ...(await destinationOf(checkout, { ...options, onto })),
    resolve,
    again,
    checkout: checkout === project.repository ? undefined : pathsOf(checkout),
  };
  return { project, wanted, found, tip: await requireReachable(checkout, wanted) };
}

/** The user's checkout in which the command was typed. From anywhere else, that in which the runs were started. */
async function checkoutOf({ home, cwd, env }: Caller, repository: Repository): Promise<Repository> {
  const here = await findRepository(cwd, env);
  if (here?.commonDir !== repository.commonDir || here.root === repository.root) return repository;
  const isImproves = listStatuses(home).some((status) => 'worktree' in status && status.worktree === here.root);
  return isImproves ? repository : here;
}
