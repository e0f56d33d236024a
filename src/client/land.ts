import { basename } from 'node:path';
import * as z from 'zod';
import { newId } from '../base/ids.js';
import { validate } from '../base/validate.js';
import { openProject } from '../engine/project.js';
import { admitLanding, destinationOf, requireReachable } from '../features/land/admit.js';
import { linesOn } from '../features/land/line.js';
import { ownerOptions } from '../model/options.js';
import type { Landed, LandingStatus } from '../model/status/landing.js';
import { readPublished } from '../system/store/pull-requests.js';
import { RunRecord } from '../system/store/records.js';
import { membersOf } from '../work/combine/members.js';
import type { Caller } from './caller.js';
import { hasCheckpoints } from './integrate.js';
import { launch } from './launch.js';
import { localStatus, type View } from './status.js';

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
  const { plans } = await (await linesOn(context, tip, found.members))();
  return { onto: wanted.onto, remote: wanted.remote, plans: [...plans.values()], warnings: found.warnings };
}

async function survey(caller: Caller, request: LandRequest) {
  const { ids, resolve, ...options } = validate(landRequest, request, 'land');
  const sources = await Promise.all(ids.map((id) => localStatus(caller, id, hasCheckpoints)));
  const project = await openProject(caller, String(sources[0]?.repository));
  const found = await membersOf(project, sources);
  // A pull request keeps its target, whichever branch the user is on by now.
  const published = options.pr ? found.members.map(({ run }) => readPublished(new RunRecord(caller.home, run))) : [];
  const onto = options.onto ?? published.find((one) => one?.link)?.onto;
  const wanted = { ...(await destinationOf(project.repository, { ...options, onto })), resolve };
  return { project, wanted, found, tip: await requireReachable(project.repository, wanted) };
}
