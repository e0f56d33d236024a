import { setTimeout as sleep } from 'node:timers/promises';
import type { Project } from '../engine/project.js';
import { isRun, type Status } from '../model/status/common.js';
import { ensureUp } from '../system/server/control.js';
import { usesCluster } from '../system/server/target.js';
import { isPosted, post } from '../system/store/outbox.js';
import type { Caller } from './caller.js';
import { status, type View } from './status.js';

const START_PATIENCE_MS = 30_000;

/** Has this home's worker start the workflow of the record that `admit` makes. If it finds one under way, attaches. */
export async function launch<S extends Status>(
  caller: Caller,
  project: Project,
  type: string,
  admit: () => S | Promise<S>,
): Promise<View<S>> {
  const { home, env, say } = caller;
  // A cluster's own client says more of a wrong address or key than its worker's log does.
  if (usesCluster(home, env)) await (await import('./temporal.js')).temporalOf(caller);
  await ensureUp(home, env, say);
  home.register(project.repository.root);

  const admitted = await admit();
  const { id, title, repository, host, phase } = admitted;
  const input = { repository, host, ...(isRun(admitted) && { plan: admitted.plan.path }) };
  if (phase === 'queued') post(home, { type, id, title, input });
  // So that the caller can name the workflow to Temporal at once.
  for (const deadline = Date.now() + START_PATIENCE_MS; isPosted(home, id) && Date.now() < deadline; ) await sleep(5);
  return (await status(caller, id)) as View<S>;
}
