// What a home holds besides worktrees, and what of it may go.

import { resolve } from 'node:path';
import { entryAt, isInside, listFolder, remove } from '../../base/files.js';
import { lastUseOf, removeSharedCache } from '../../engine/caches.js';
import { isTurn } from '../../engine/turn.js';
import type { Status } from '../../model/status/common.js';
import { isRun } from '../../model/status/run.js';
import { diskUsage } from '../../system/process/disk-usage.js';
import { listJobs } from '../../system/process/job.js';
import { jobFiles } from '../../system/process/job-files.js';
import type { Home } from '../../system/store/home.js';
import { listStatuses, RunRecord } from '../../system/store/records.js';
import { Changes } from '../../work/change/changes.js';

const DAY_MS = 86_400_000;
const KEPT_DAYS = { caches: 30, logs: 30, records: 90 };

export interface Area {
  name: 'caches' | 'logs' | 'records' | 'demos' | 'server';
  bytes: number;
  /** What goes, or has gone. */
  freed: number;
}

export interface SpaceOptions {
  /** All of them, not only those that no run has used for 30 days. */
  caches: boolean;
  /** Those of every finished run, not only those older than 30 days. */
  logs: boolean;
  /** Without this no record goes, since `verify` needs them. */
  records: boolean;
  dryRun: boolean;
}

export async function freeSpace(home: Home, options: SpaceOptions): Promise<Area[]> {
  const statuses = listStatuses(home);
  const logsOfAll = (runs: Status[]): string[] => runs.flatMap(({ id }) => logsOf(new RunRecord(home, id)));
  const ended = statuses.filter((status) => hasEndedDaysAgo(status, options.logs ? 0 : KEPT_DAYS.logs));
  const changes = new Changes(home, statuses);
  const old = options.records ? statuses.filter((status) => isExpendable(changes, status)) : [];
  const caches = cachesOlderThan(home, options.caches ? 0 : KEPT_DAYS.caches);
  const demos = finishedDemos(home, statuses);
  const [logs, records] = [logsOfAll(ended), old.map(({ id }) => new RunRecord(home, id).path())];

  const allLogs = await diskUsage(logsOfAll(statuses));
  const areas: Area[] = [
    { name: 'caches', bytes: await diskUsage([home.path('caches')]), freed: await diskUsage(caches) },
    { name: 'logs', bytes: allLogs, freed: await diskUsage(logs) },
    {
      name: 'records',
      bytes: (await diskUsage([home.path('runs'), home.path('trials')])) - allLogs,
      freed: (await diskUsage(records)) - (await diskUsage(logsOfAll(old))),
    },
    { name: 'demos', bytes: await diskUsage([home.path('demos')]), freed: await diskUsage(demos) },
    {
      name: 'server',
      bytes: await diskUsage(
        listFolder(home.path('server'))
          .filter((name) => name !== 'bin')
          .map((name) => home.path('server', name)),
      ),
      freed: 0,
    },
  ];
  if (options.dryRun) return areas;
  for (const folder of caches) await removeSharedCache(home, folder);
  for (const path of [...logs, ...records]) await remove(path);
  for (const demo of demos) await removeDemo(home, demo, statuses);
  return areas;
}

export async function removeUnusedCaches(home: Home): Promise<void> {
  for (const folder of cachesOlderThan(home, KEPT_DAYS.caches)) await removeSharedCache(home, folder);
}

export async function removeOlderDemos(home: Home, kept: number): Promise<void> {
  if (listFolder(home.path('demos')).length <= kept) return;
  const statuses = listStatuses(home);
  for (const demo of finishedDemos(home, statuses).slice(kept)) await removeDemo(home, demo, statuses);
}

function cachesOlderThan(home: Home, days: number): string[] {
  const folders = listFolder(home.path('caches')).map((name) => home.path('caches', name));
  return folders.filter((folder) => !days || Date.now() - lastUseOf(home, folder) > days * DAY_MS);
}

function hasEndedDaysAgo({ phase, updatedAt }: Status, days: number): boolean {
  return phase === 'finished' && (!days || Date.now() - Date.parse(updatedAt) > days * DAY_MS);
}

/** Not the events of a round's reviewers, which prove an approval, nor the executor's, which name its thread. */
function logsOf(record: RunRecord): string[] {
  const outputs = listJobs(record.path('jobs')).flatMap(({ key, folder }) => {
    const { stdin, stdout, stderr } = jobFiles(folder);
    return [stdin, stderr, ...(isTurn(folder) && /^(round|executor)-/.test(key) ? [] : [stdout])];
  });
  return outputs.filter(entryAt);
}

/** Old, without a worktree, and so are the other runs of its change, which may reuse its approvals. */
function isExpendable(changes: Changes, status: Status): boolean {
  return (isRun(status) ? changes.of(status.id).runs : [status]).every((one) => {
    const worktree = 'worktree' in one && one.worktree;
    return hasEndedDaysAgo(one, KEPT_DAYS.records) && !(worktree && entryAt(String(worktree)));
  });
}

/** Newest first. */
function finishedDemos(home: Home, statuses: Status[]): string[] {
  const open = statuses.filter(({ phase }) => phase !== 'finished');
  return listFolder(home.path('demos'))
    .map((name) => home.path('demos', name))
    .filter((demo) => !open.some(({ repository }) => isInside(demo, repository)))
    .sort((a, b) => Number(entryAt(b)?.mtimeMs) - Number(entryAt(a)?.mtimeMs));
}

async function removeDemo(home: Home, demo: string, statuses: Status[]): Promise<void> {
  for (const { id, repository } of statuses.filter((status) => isInside(demo, status.repository))) {
    const record = new RunRecord(home, id);
    await remove(resolve(home.root, record.checkouts(repository)));
    await remove(record.path());
  }
  for (const repository of home.repositories().filter((path) => isInside(demo, path))) {
    await remove(home.caches(repository));
    home.unregister(repository);
  }
  await remove(demo);
}
