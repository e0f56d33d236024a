import { setTimeout as sleep } from 'node:timers/promises';
import type { Project } from '../engine/project.js';
import type { Status } from '../model/status/common.js';
import { ensureUp } from '../system/server/control.js';
import { usesCluster } from '../system/server/target.js';
import { isPosted, post, startFailureOf } from '../system/store/outbox.js';
import { RunRecord } from '../system/store/records.js';
import type { Caller } from './caller.js';
import { status, type View } from './status.js';

const START_PATIENCE_MS = 30_000;

/** Has this home's worker start the workflow of the record that `admit` makes. If it finds one under way, attaches. */
export async function launch<S extends Status>(
  caller: Caller,
  project: Project,
  admit: () => S | Promise<S>,
): Promise<View<S>> {
  const { home, env, say } = caller;
  // A cluster's own client says more of a wrong address or key than its worker's log does.
  if (usesCluster(home, env)) await (await import('./temporal.js')).temporalOf(caller);
  await ensureUp(home, env, say);
  home.register(project.repository.root);

  const { id, phase } = await admit();
  if (phase === 'queued') post(home, id);
  // So that the caller can name the workflow to Temporal at once. If the start fails, the status says why.
  const isStarting = (): boolean => isPosted(home, id) && !startFailureOf(new RunRecord(home, id));
  for (const deadline = Date.now() + START_PATIENCE_MS; isStarting() && Date.now() < deadline; ) await sleep(5);
  return (await status(caller, id)) as View<S>;
}
