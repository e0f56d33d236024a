import { Refusal } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';
import { Backlog, type PlanFile } from '../../system/backlog/folder.js';
import type { Home } from '../../system/store/home.js';
import { unfinishedRecords } from '../../system/store/records.js';
import { resolveSettings } from '../../system/store/settings.js';
import { Changes } from '../../work/change/changes.js';

/** How well one host suits some work. Records are on one disk, so only that host can tell. */
export interface Offer {
  /** The run here that already stands for the text of the one plan asked for. */
  earlier: string | null;
  /** How many of the plans and their dependencies have run here. Elsewhere they would be paid for again. */
  related: number;
  /** How many workflows are working here. */
  load: number;
}

export interface Wanted {
  repository: string;
  plan?: string;
  /** None means every TODO plan. */
  plans?: string[];
  scrutinize?: boolean;
}

export function offerFor(home: Home, env: Env, { repository, plan, plans, scrutinize }: Wanted): Offer {
  const settings = resolveSettings(repository, env);
  const backlog = new Backlog(repository, settings.plans);
  const rule = { overrulesScrutiny: !(scrutinize ?? settings.scrutinize) };
  const named = plan ? [plan] : plans;
  const files = (named?.length ? named : plans ? backlog.todoFiles() : []).flatMap((name) => readable(backlog, name));
  const needed = files.flatMap((file) =>
    backlog.ordering(file).dependsOn.flatMap((id) => backlog.neighbour(file, id).files),
  );
  const paths = new Set([...files.map(({ path }) => path), ...needed.map((file) => backlog.nameOf(file))]);
  const changes = Changes.in(home, repository);
  return {
    earlier: (plan && files[0] && changes.runOfText(files[0].hash, rule)?.id) || null,
    related: [...paths].filter((path) => changes.lastAttempt(path)).length,
    load: unfinishedRecords(home).filter((record) => record.status()?.phase !== 'waiting').length,
  };
}

/** A plan that cannot be read is refused on admission, which says why. */
function readable(backlog: Backlog, name: string): PlanFile[] {
  try {
    return [backlog.read(backlog.locateInside(name))];
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}
