// `--pr` on a command that starts work: a note in that work's record, which starts a landing when the work ends.

import { isDiskFull, messageOf } from '../../base/errors.js';
import { readJsonIfWhole, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import type { StepContext } from '../../engine/context.js';
import { openProject } from '../../engine/project.js';
import type { Recorded } from '../../model/inputs.js';
import type { BatchStatus } from '../../model/status/batch.js';
import { isBatch } from '../../model/status/batch.js';
import type { Status } from '../../model/status/common.js';
import { pending } from '../../model/status/landing.js';
import type { RunStatus } from '../../model/status/run.js';
import type { Repository } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import { membersOf } from '../../work/combine/members.js';
import { admitLanding, destinationOf, type LandOptions, requireReachable } from './admit.js';
import { untilEnded } from './children.js';
import { type Destination, type LandingContext, type Progress, saveMembers } from './spec.js';

/** Null without `--pr`. It makes sure that GitHub can be reached, before any token is spent. */
export async function checkedDestination(repository: Repository, options: LandOptions): Promise<Destination | null> {
  const destination = await requestedDestination(repository, options);
  if (destination) await requireReachable(repository, destination);
  return destination;
}

export async function requestedDestination(repository: Repository, options: LandOptions): Promise<Destination | null> {
  return options.pr || options.watch ? destinationOf(repository, options) : null;
}

export function saveDestination(home: Home, id: string, destination: Destination | null): void {
  if (destination) writeJson(new RunRecord(home, id).path('wish.json'), destination);
}

/** Records the landing, if one was asked for, of a run or a batch that is ending. A run that its batch left waiting has its own. */
export async function admitLandingAfter(context: StepContext): Promise<{ landing?: Recorded; warnings: string[] }> {
  const { home, record, repository } = context;
  const status = record.status();
  const destination = status && destinationFor(home, status);
  if (!destination || (isBatch(status) && !hasCheckpoints(home, status))) return { warnings: [] };
  try {
    const landing = landingAfter(home, record.id);
    if (!landing.status()) {
      const wanted = { ...destination, resolve: false, after: record.id };
      await admitLanding(await openProject(context, repository.root), landing.id, wanted, { members: [] });
    }
    return { landing: { id: landing.id, title: landing.status()?.title }, warnings: [] };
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

export function destinationFor(home: Home, { id, kind, parent }: Status): Destination | null {
  const own = readJsonIfWhole<Destination>(new RunRecord(home, id).path('wish.json'));
  const starter = parent ? new RunRecord(home, parent).status() : null;
  if (own || !starter) return own;
  const isOver = starter.phase === 'finished' || !!landingAfter(home, starter.id).status();
  // A batch of new plans does as the command that had them written.
  return kind === 'batch' || isOver ? destinationFor(home, starter) : null;
}

/** From the records, since a run that waited may have been approved since the batch last looked. */
function hasCheckpoints(home: Home, { entries }: BatchStatus): boolean {
  return entries.some(({ run }) => new RunRecord(home, run).status<RunStatus>()?.checkpoint);
}

function landingAfter(home: Home, id: string): RunRecord {
  return new RunRecord(home, `land-${new RunRecord(home, id).name}`);
}
