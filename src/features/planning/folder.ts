import { mkdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { entryAt, isInside, listFolder, realPathOrNull, writeAtomically } from '../../base/files.js';
import { bullets, quote } from '../../engine/prompts.js';
import { isTaskList, nameOfPlan } from '../../plan/formats/names.js';
import { planIdOf, sameId } from '../../plan/ids.js';
import { addIndexRow, type NewIndexRow, readIndex } from '../../plan/index-file.js';
import { Backlog, EXAMPLE_PLAN } from '../../system/backlog/folder.js';
import { indexBytes, indexFileIn, readIndexIn } from '../../system/backlog/index-file.js';
import { withLock } from '../../system/process/lock.js';
import type { Home } from '../../system/store/home.js';
import type { PlanningContext } from './spec.js';

const MAX_LISTED_PLANS = 150;

/** The configured folder; else `plans/`, unless that has another use or `advisor-plans/` is in use already. */
export function plansFolder(backlog: Backlog): string {
  const [usual = '', fallback = usual] = backlog.folders;
  const isFree =
    listFolder(usual).every((name) => name.startsWith('.') || name === EXAMPLE_PLAN) && !entryAt(usual)?.isFile();
  const folder = !holdsPlans(fallback) && (isFree || holdsPlans(usual)) ? usual : fallback;

  let existing = folder;
  while (!entryAt(existing)) existing = dirname(existing);
  const real = realPathOrNull(existing);
  if (real && isInside(backlog.root, real) && statSync(real).isDirectory()) return backlog.nameOf(folder) || '.';
  throw new Refusal(
    'bad_plans_folder',
    `Plans cannot go to ${backlog.nameOf(folder)}, which is not a folder inside the repository. Set "plans" in improve.json.`,
  );
}

/** One above every number that a file or an index row has, so that a deleted plan's number is not used again. */
export function nextNumber({ repository, spec }: PlanningContext): string {
  const backlog = new Backlog(repository.root, spec.settings.plans);
  const ids = [
    ...backlog.numberedFiles().map((file) => planIdOf(file) ?? ''),
    ...backlog.folders.flatMap((folder) => readIndexIn(folder).map(({ id }) => id)),
  ];
  const highest = ids.reduce((most, id) => Math.max(most, Number.parseInt(id, 10) || 0), 0);
  return String(highest + 1).padStart(3, '0');
}

/** Does the work while nobody else changes this folder's index, and adds the row that it returns unless it is there. */
export function addToIndex(home: Home, folder: string, work: () => NewIndexRow): Promise<NewIndexRow> {
  mkdirSync(folder, { recursive: true });
  const file = indexFileIn(folder) ?? join(realpathSync(folder), 'README.md');
  return withLock(home.lock('index', file), () => {
    const row = work();
    const entry = entryAt(file);
    const bytes = entry && indexBytes(file);
    const isListed = bytes && readIndex(bytes).some(({ id }) => sameId(id, row.id));
    if (!isListed) writeAtomically(file, addIndexRow(bytes, row), entry ? entry.mode & 0o777 : 0o644);
    return row;
  });
}

/** Gives a numbered plan a TODO row, unless it has one. */
export async function listPlan(home: Home, file: string, title: string): Promise<void> {
  const id = planIdOf(file);
  const row = { file: basename(file), title, priority: '', effort: '', dependsOn: [] };
  if (id && entryAt(file)) await addToIndex(home, dirname(file), () => ({ id, ...row }));
}

/** The plans that exist, for agents, whose snapshot lacks those that are not committed. */
export function describeBacklog({ repository, spec }: PlanningContext): string {
  const backlog = new Backlog(repository.root, spec.settings.plans);
  const lines = backlog.files().map((file) => {
    const row = backlog.rowOf(file);
    return `${isTaskList(file) ? nameOfPlan(file) : basename(file)}: ${row?.title ?? ''} (${row?.cell ?? 'TODO'})`;
  });
  return quote('plans', bullets(lines.slice(-MAX_LISTED_PLANS)));
}

function holdsPlans(folder: string): boolean {
  return listFolder(folder).some((name) => planIdOf(name) !== null) || readIndexIn(folder).length > 0;
}
