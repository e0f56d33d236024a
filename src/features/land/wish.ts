// `--pr` on a command that starts work: a note in that work's record, which starts a landing when the work ends.

import { isDiskFull, messageOf } from '../../base/errors.js';
import { readJsonIfWhole, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import type { StepContext } from '../../engine/context.js';
import { openProject } from '../../engine/project.js';
import { isBatch } from '../../model/status/batch.js';
import type { Status, Stop } from '../../model/status/common.js';
import { pending } from '../../model/status/landing.js';
import { isRun, type RunStatus } from '../../model/status/run.js';
import type { Repository } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { post } from '../../system/store/outbox.js';
import { RunRecord } from '../../system/store/records.js';
import { membersOf } from '../../work/combine/members.js';
import { admitLanding, destinationOf, type LandOptions, requireReachable } from './admit.js';
import { untilEnded } from './children.js';
import { type Destination, type LandingContext, type Progress, saveMembers } from './spec.js';

/** Null without `--pr`. It makes sure that GitHub can be reached, before any token is spent. */
export async function checkedWish(repository: Repository, options: LandOptions): Promise<Destination | null> {
  const wish = await wishOf(repository, options);
  if (wish) await requireReachable(repository, wish);
  return wish;
}

export async function wishOf(repository: Repository, options: LandOptions): Promise<Destination | null> {
  return options.pr || options.watch ? destinationOf(repository, options) : null;
}

export function saveWish(home: Home, id: string, wish: Destination | null): void {
  if (wish) writeJson(new RunRecord(home, id).path('wish.json'), wish);
}

/** For a run or a batch that is ending. A run that its batch left waiting does it for itself. */
export async function landIfWished(
  context: StepContext,
  { outcome }: Stop,
): Promise<{ landing?: string; warnings: string[] }> {
  const { home, record, repository } = context;
  const status = record.status();
  const wish = status && outcome !== 'CANCELLED' && wishFor(home, status);
  if (!wish || !hasWork(home, status, outcome)) return { warnings: [] };
  try {
    const landing = landingAfter(home, record.id);
    if (!landing.status()) {
      const wanted = { ...wish, resolve: false, after: record.id };
      await admitLanding(await openProject(context, repository.root), landing.id, wanted, { members: [] });
    }
    post(home, landing.id);
    return { landing: landing.id, warnings: [] };
  } catch (error) {
    if (isDiskFull(error)) throw error;
    return { warnings: [safeText(context, `No pull request was opened: ${messageOf(error)}`)] };
  }
}

/** The first step of such a landing. */
export async function gatherMembers(context: LandingContext): Promise<Pick<Progress, 'plans' | 'warnings'>> {
  const { home, record, spec } = context;
  const source = new RunRecord(home, String(spec.after));
  await untilEnded(context, source.id, false);
  const status = source.status() as Status;
  // One that is ending at this very moment leaves its pull request to this landing.
  for (const { run } of isBatch(status) ? status.entries : [])
    if (new RunRecord(home, run).status()?.phase === 'committing') await untilEnded(context, run);
  const { members, warnings } = await membersOf(context, [status]);
  saveMembers(record, members);
  return { plans: members.map(pending), warnings };
}

function wishFor(home: Home, { id, kind, parent }: Status): Destination | null {
  const own = readJsonIfWhole<Destination>(new RunRecord(home, id).path('wish.json'));
  const starter = parent ? new RunRecord(home, parent).status() : null;
  if (own || !starter) return own;
  const isOver = starter.phase === 'finished' || !!landingAfter(home, starter.id).status();
  // A batch of new plans does as the command that had them written.
  return kind === 'batch' || isOver ? wishFor(home, starter) : null;
}

function hasWork(home: Home, status: Status, outcome: Stop['outcome']): boolean {
  if (!isBatch(status)) return isRun(status) && outcome === 'APPROVE';
  return status.entries.some(({ run }) => new RunRecord(home, run).status<RunStatus>()?.checkpoint);
}

function landingAfter(home: Home, id: string): RunRecord {
  return new RunRecord(home, `land-${new RunRecord(home, id).name}`);
}
