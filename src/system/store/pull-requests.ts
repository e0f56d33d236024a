// What is known here of a plan's pull request. It lies with the first of the runs that share a branch.

import { readIfPresent, readJsonIfWhole, writeAtomically, writeJson } from '../../base/files.js';
import { safeName, sha256 } from '../../base/ids.js';
import type { PullRequestLink } from '../../model/status/landing.js';
import { RunRecord } from './records.js';

export interface Published {
  remote: string;
  /** On the remote. */
  branch: string;
  /** The branch that it is meant for in the end, also while it stands on another pull request. */
  onto: string;
  /** Every commit that Improve made for that branch, noted before it was pushed. Any other there is someone else's. */
  pushes: Push[];
  link?: PullRequestLink;
  /** Its head and its base, as the last landing left them. */
  head?: string;
  base?: string;
  /** The checkpoint that its description or its last comment tells of. */
  told?: string;
  /** The run whose pull request it stands on, and the root of that one's branch at the time. */
  standsOn?: { run: string; root: string } | null;
  /** The workflow that watches it, or last did. */
  watcher?: string;
  /** The feedback that has been dealt with, by its keys. */
  heard?: string[];
  /** The executor's replies that are still to be posted. */
  replies?: Reply[];
  /** The keys of the points that the executor was given and did not reply to. */
  unanswered?: string[];
  /** What Improve last wrote of its title and description. Only that is ever replaced. */
  written?: Written;
  /** Whether the owner has agreed to publish it, though it may describe a weakness. */
  mayBeSensitive?: boolean;
  /** Whether it has been given its labels and reviewers. */
  isLabelled?: boolean;
  /** An earlier pull request from its branch, which cannot be reopened. */
  replaces?: number;
  pushedAt?: string;
  /** The runs that answered it. */
  amendments?: string[];
}

export interface Written {
  title: string;
  description: string;
  evidence: string;
}

export interface Reply {
  /** Of the point that it answers. */
  key: string;
  title: string;
  thread?: number;
  text: string;
}

export interface Push {
  commit: string;
  /** With this commit, the branch has that checkpoint's work. */
  checkpoint: string;
  /** The commit of the base branch that it all stands on. */
  root: string;
}

export function readPublished(run: RunRecord): Published | null {
  return readJsonIfWhole(publishedFile(run));
}

/** Reads and writes in one go, so that the worker's steps cannot undo each other. */
export function notePublished(run: RunRecord, changes: Partial<Published>): void {
  writeJson(publishedFile(run), { ...readPublished(run), ...changes });
}

/** The parts of one plan share a pull request. */
export function sharePullRequest(run: RunRecord, name: string): void {
  writeAtomically(run.path('shares-pull-request'), sha256(name).slice(0, 32));
}

export function publishedFile(run: RunRecord): string {
  const shared = readIfPresent(run.path('shares-pull-request'))?.toString();
  if (shared) return run.home.path('pull-requests', `${safeName(shared)}.json`);
  return new RunRecord(run.home, run.workName).path('pull-request.json');
}
