// Looking at schedules. It starts no server and no worker, either of which would run a night that was missed.

import { buildInfo } from '../base/package.js';
import type { ScheduleView } from '../features/schedule/view.js';
import { ownScheduleViews, viewOfState } from '../features/schedule/view.js';
import { pollingHosts } from '../system/server/hosts.js';
import { isServing, readState } from '../system/server/state.js';
import { usesCluster } from '../system/server/target.js';
import { listSchedules, pendingRemovals } from '../system/store/schedules.js';
import type { Caller } from './caller.js';

const MAX_LISTED = 200;

/** This home's, and on a cluster every host's. */
export async function schedules(caller: Caller): Promise<ScheduleView[]> {
  await refreshSchedules(caller);
  const own = ownScheduleViews(caller.home);
  if (!usesCluster(caller.home, caller.env)) return own;
  return [...own, ...(await othersSchedules(caller))];
}

/** If the server is down, they stay as they were last seen. */
export async function refreshSchedules(caller: Caller): Promise<void> {
  const { home, env } = caller;
  const state = readState(home);
  // An older worker would be replaced, and does not know what this one notes.
  const isUp = usesCluster(home, env) || (!!state && isServing(state) && state.digest === buildInfo().digest);
  if (!isUp || !(listSchedules(home).length || pendingRemovals(home).length)) return;
  const [{ temporalOf }, { syncSchedules }] = await Promise.all([
    import('./temporal.js'),
    import('../features/schedule/sync.js'),
  ]);
  await syncSchedules(home, (await temporalOf(caller)).client);
}

export async function othersSchedules(caller: Caller, only?: string[]): Promise<ScheduleView[]> {
  const [{ temporalOf }, sync] = await Promise.all([import('./temporal.js'), import('../features/schedule/sync.js')]);
  const { client, taskQueue } = await temporalOf(caller);
  const names = [...(only ?? [])];
  for await (const { scheduleId } of only ? [] : client.schedule.list())
    if (names.push(scheduleId) >= MAX_LISTED) break;
  const present = await pollingHosts(client, taskQueue);

  const views = names.sort().map(async (name): Promise<ScheduleView[]> => {
    const known = await sync.describeSchedule(client, name);
    const owner = known?.action.taskQueue === taskQueue && sync.ownerOf(known);
    if (!owner || owner.host === caller.home.host()) return [];
    const view = viewOfState(name, await sync.stateOf(client, known, null), owner);
    // Temporal counts all that it has ever skipped, and only its own host knows how many of those are news.
    if (!known.info.runningActions.length) view.skipped = 0;
    const failed = view.failure && {
      text: `Its last night could not start. ${view.failure}`,
      next: `improve schedule trigger ${name}`,
    };
    const away = { text: `Its host ${owner.host} is away, so its nights wait for a worker there.`, next: 'improve up' };
    return [{ ...view, trouble: view.paused ? null : present.includes(owner.host) ? failed || null : away }];
  });
  return (await Promise.all(views)).flat();
}
