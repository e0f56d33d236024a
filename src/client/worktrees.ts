import { resolve } from 'node:path';
import { Refusal } from '../base/errors.js';
import { realPathOrNull } from '../base/files.js';
import { loadContext } from '../engine/context.js';
import { type RunChange, runChange, shownFiles, shownPatch, shownPatchStream } from '../features/report/diff.js';
import { traitsOf } from '../model/commands.js';
import { commandFor, whyRefused } from '../model/moves.js';
import { type Candidate, isRun, type RunStatus } from '../model/status/run.js';
import { capture, captureAny, lastPinned } from '../system/git/candidate.js';
import type { FileChange } from '../system/git/diff.js';
import { openRepository, requireCommit } from '../system/git/repository.js';
import { openWorktree } from '../system/git/worktree.js';
import { listStatuses } from '../system/store/records.js';
import type { PlanSpec } from '../work/run/spec.js';
import type { Caller } from './caller.js';
import { currentRepository } from './ids.js';
import { localRun, status, type View } from './status.js';

/** The identity of what a worktree holds now. It may be a run's, or any other checkout. */
export async function candidate(caller: Caller, worktree: string): Promise<Candidate> {
  const run = runAt(caller, worktree);
  const owned = run && (await openWorktree(loadContext(caller.home, run.id, {}, caller.env).repository, run.worktree));
  if (run && !owned)
    throw new Refusal('no_worktree', `The worktree of ${run.id} is gone. The run's next step rebuilds it.`);
  const { head, tree } = await (owned ? capture(owned) : captureOther(caller, worktree));
  return { head, tree };
}

/** Commits a held run, if `tree` is the approved one and still the worktree's. */
export async function checkpoint(caller: Caller, worktree: string, tree: string, message?: string): Promise<View> {
  const run = runAt(caller, worktree);
  if (!run)
    throw new Refusal('no_such_run', `${worktree} is not the worktree of a run. To find it, run: improve status ID`);
  if (run.checkpoint && run.candidate?.tree === tree) return status(caller, run.id);
  const refusal = whyRefused(run, 'approve', { tree, message });
  if (refusal) throw new Refusal('refused', refusal);
  const now = realPathOrNull(run.worktree) ? (await candidate(caller, worktree)).tree : tree;
  if (now !== tree) {
    throw new Refusal(
      'refused',
      `The worktree changed after its review: it holds ${now}, not ${tree}. Undo that, or run: ${commandFor('recheck', run.id)}`,
    );
  }
  const [{ move }, { follow }] = await Promise.all([import('./steer.js'), import('./follow.js')]);
  const { revision } = await move(caller, run.id, 'approve', { tree, message });
  return follow(caller, run.id, { from: revision });
}

/** A run's change: its checkpoint, else the candidate that it is held with, else its worktree as it is now. */
export async function diff(
  caller: Caller,
  id?: string,
): Promise<{ base: string; tree: string; patch: string; truncated: boolean }> {
  const change = await changeOf(caller, id);
  return { base: change.base, tree: change.tree, ...(await shownPatch(change)) };
}

/** The same patch, of any size. */
export async function diffStream(
  caller: Caller,
  id?: string,
  { applicable = false } = {},
): Promise<AsyncIterable<Buffer>> {
  return shownPatchStream(await changeOf(caller, id), applicable);
}

/** The same change, as its files. */
export async function diffStat(
  caller: Caller,
  id?: string,
): Promise<{ base: string; tree: string; files: FileChange[] }> {
  const change = await changeOf(caller, id);
  return { base: change.base, tree: change.tree, files: await shownFiles(change) };
}

async function changeOf(caller: Caller, id?: string): Promise<RunChange> {
  const run = await (id === undefined ? newestRun(caller) : localRun(caller, id));
  const context = loadContext<PlanSpec>(caller.home, run.id, {}, caller.env);
  const { repository, record, spec } = context;
  const hasWorktree = run.outcome !== 'APPROVE' && !run.followedBy && traitsOf(run).commits;
  const worktree = hasWorktree ? await openWorktree(repository, run.worktree) : null;
  const tree = worktree
    ? (await capture(worktree)).tree
    : (run.candidate?.tree ?? spec.existing?.tree ?? (await lastPinned(repository, record.workName)) ?? run.base);
  return runChange(context, run.base, tree);
}

/** The newest of all may be a batch or an audit, which has no change of its own. */
async function newestRun(caller: Caller): Promise<View<RunStatus>> {
  const all = listStatuses(caller.home);
  const root = await currentRepository(caller, all);
  return localRun(caller, all.find((one) => isRun(one) && one.repository === root)?.id);
}

export function runAt({ home, cwd }: Caller, worktree: string): RunStatus | undefined {
  const path = realPathOrNull(resolve(cwd, worktree)) ?? resolve(cwd, worktree);
  return listStatuses(home)
    .filter(isRun)
    .find((run) => run.worktree === path);
}

async function captureOther({ cwd, env }: Caller, path: string): Promise<Candidate> {
  const repository = await openRepository(resolve(cwd, path), env);
  await requireCommit(repository);
  return captureAny(repository);
}
