// The user's own commit alone supplies what runs outside the sandbox, opens a host or a folder, or guides a reviewer.

import { readIfPresent, writeOnce } from '../base/files.js';
import { gitOrNull, objectId } from '../system/git/git.js';
import { mergeBase, USERS_BRANCHES } from '../system/git/history.js';
import { findCommit, type Repository } from '../system/git/repository.js';
import type { StepContext } from './context.js';

/** The base, if the user named it and it holds no checkpoint that they have not taken. Else what HEAD has of it. */
export async function ownCommitFor(repository: Repository, base: string, { isNamed = true } = {}): Promise<string> {
  const head = await findCommit(repository, 'HEAD');
  if (base === head || (isNamed && !(await holdsOpenCheckpoint(repository, base)))) return base;
  const own = head && ((await mergeBase(repository, base, head)) ?? head);
  if (!own) throw new Error(`${repository.root} has no commit checked out. Check out a branch of your own.`);
  return own;
}

/** A run that was stored without one gets it once, when it is first asked for. */
export async function ownCommitOf({ spec, record, repository }: StepContext): Promise<string> {
  if (spec.ownCommit !== undefined) return spec.ownCommit;
  const file = record.path('own-commit');
  if (!readIfPresent(file)) writeOnce(file, await ownCommitFor(repository, spec.base, { isNamed: false }));
  return String(readIfPresent(file));
}

async function holdsOpenCheckpoint(repository: Repository, commit: string): Promise<boolean> {
  const search = ['rev-list', '-1', '--grep=^Improve-Run: ', objectId(commit), '--not', 'HEAD', ...USERS_BRANCHES];
  return (await gitOrNull(repository, search)) !== '';
}
