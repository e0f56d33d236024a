// A file that git ignores is a person's if it was written while no run was at work.

import { basename, join } from 'node:path';
import { entryAt, listFolder } from '../../base/files.js';
import type { Status } from '../../model/status/common.js';
import { untrackedPaths } from '../../system/git/candidate.js';
import type { Worktree } from '../../system/git/worktree.js';

const MAX_NAMED = 10;

/** Tools make these again. Any folder with a CACHEDIR.TAG says the same of itself. */
const REGENERATED = new Set(['node_modules', '__pycache__', '.venv', '.gradle', '.turbo', '.DS_Store']);

/** The first few. */
export async function ownersIgnoredFiles(worktree: Worktree, runs: Status[]): Promise<string[]> {
  const periods = runs.flatMap(workingPeriods);
  const found: string[] = [];
  const visit = (path: string): void => {
    const file = join(worktree.root, path);
    const entry = entryAt(file);
    if (!entry || found.length >= MAX_NAMED || REGENERATED.has(basename(path))) return;
    if (entry.isDirectory()) {
      const names = listFolder(file);
      if (!names.includes('CACHEDIR.TAG')) for (const name of names) visit(join(path, name));
      // Unlike the time of its last edit, no copy or move keeps this one.
    } else if (!periods.some(({ start, end }) => entry.ctimeMs >= start && entry.ctimeMs <= end)) found.push(path);
  };
  for (const path of await untrackedPaths(worktree, '--ignored', '--directory')) visit(path);
  return found;
}

function workingPeriods({ startedAt, timeline }: Status): { start: number; end: number }[] {
  const phases = [{ phase: 'queued', at: startedAt }, ...timeline];
  return phases.flatMap(({ phase, at }, index) => {
    const next = phases[index + 1];
    return next && phase !== 'waiting' && phase !== 'finished'
      ? { start: Date.parse(at), end: Date.parse(next.at) }
      : [];
  });
}
