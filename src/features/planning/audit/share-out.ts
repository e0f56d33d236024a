import type { AuditArguments, Category, Depth } from '../../../model/audit-arguments.js';

/** What one scout covers. */
export interface ScoutTask {
  categories: Category[];
  /** None means the whole repository. */
  areas: string[];
}

const MOST_SCOUTS: Record<Depth, number> = { quick: 1, standard: 4, deep: 8 };
/** One reader can hold this many files, and more readers would only each pay to read them. */
const SMALL_REPOSITORY = 20;

/** Shares the audit out among scouts: by category and, in a deep audit, by package first. */
export function shareOut({ depth, categories }: AuditArguments, areas: string[], files: number): ScoutTask[] {
  const scouts = depth === 'standard' && files <= SMALL_REPOSITORY ? 1 : MOST_SCOUTS[depth];
  const regions = depth === 'deep' && areas.length > 1 ? divide(areas, scouts) : [[]];
  const subjects = divide(categories, Math.floor(scouts / regions.length));
  return regions.flatMap((region) => subjects.map((subject) => ({ categories: subject, areas: region })));
}

export function describeTask({ categories, areas }: ScoutTask): string {
  return `${categories.join(', ')}${areas.length ? ` in ${areas.join(', ')}` : ''}`;
}

/** Into at most that many runs of neighbours, as even as can be. */
function divide<T>(items: T[], most: number): T[][] {
  const count = Math.min(items.length, most);
  const edge = (part: number): number => Math.floor((part * items.length) / count);
  return Array.from({ length: count }, (_, part) => items.slice(edge(part), edge(part + 1)));
}
