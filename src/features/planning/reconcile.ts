import { dirname } from 'node:path';
import { safeText } from '../../base/safe-text.js';
import { planIdOf, sameId } from '../../plan/ids.js';
import type { Backlog } from '../../system/backlog/folder.js';
import { readIndexIn, updateIndex } from '../../system/backlog/index-file.js';
import { type Repository, requireCommit } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { Changes } from '../../work/change/changes.js';
import { Target } from '../../work/change/target.js';
import { listPlan } from './folder.js';
import { type Standing, standingOf } from './standing.js';

export interface Reconciled extends Omit<Standing, 'cell'> {
  id: string;
  title: string;
  /** Null for a row whose file is gone. */
  path: string | null;
  /** The status cell before and after. Null if the plan has no row. */
  from: string | null;
  to: string | null;
}

/** Holds each plan and each row against git and the run records, and fixes the index. No model, no server. */
export async function reconcile(
  home: Home,
  repository: Repository,
  backlog: Backlog,
  dryRun: boolean,
): Promise<Reconciled[]> {
  const head = new Target(Changes.in(home, repository.root), repository, await requireCommit(repository));
  await head.preload(head.changes.all.flatMap(({ standing }) => standing ?? []));
  const facts = { repository, backlog, head };
  const rows: Reconciled[] = [];
  for (const path of backlog.numberedFiles()) {
    const file = backlog.read(path);
    const { id } = file.plan;
    const title = safeText(repository, file.plan.title, 200);
    const from = backlog.rowOf(path)?.cell ?? null;
    const { cell, ...standing } = await standingOf(facts, file);
    let to = cell ?? from ?? 'TODO';
    if (!dryRun && to !== from) {
      await listPlan(home, path, title);
      // A run or a person who changed the row meanwhile knows better. A row that plans share is never changed.
      await updateIndex(home, dirname(path), id, (row) => (row.cell === (from ?? 'TODO') ? to : null));
      to = readIndexIn(dirname(path)).find((row) => sameId(row.id, id))?.cell ?? to;
    }
    rows.push({ id, title, path: file.path, ...standing, from, to });
  }
  return [...rows, ...backlog.folders.flatMap((folder) => orphansIn(backlog, folder))].map((row) => ({
    ...row,
    title: safeText(repository, row.title, 200),
    detail: safeText(repository, row.detail),
  }));
}

function orphansIn(backlog: Backlog, folder: string): Reconciled[] {
  const ids = backlog.numberedFiles().flatMap((file) => (dirname(file) === folder && planIdOf(file)) || []);
  return readIndexIn(folder)
    .filter(({ id, status }) => !['DONE', 'REJECTED'].includes(status) && !ids.some((other) => sameId(id, other)))
    .map(({ id, title, cell }) => ({
      ...{ id, title, path: null, from: cell, to: cell, next: null, needsReview: false },
      state: 'stale',
      detail: 'The row has no plan file. Restore the file, or mark the row REJECTED.',
    }));
}
