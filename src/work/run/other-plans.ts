import { posix, relative, resolve } from 'node:path';
import { traitsOf } from '../../model/commands.js';
import { isTaskList } from '../../plan/formats/names.js';
import { planIdOf } from '../../plan/ids.js';
import type { PlanSpec } from './spec.js';

/** Those of the paths that are other plans. An executor that could edit one could loosen the next run's checks. */
export function otherPlansAmong(spec: PlanSpec, paths: string[]): string[] {
  if (!traitsOf(spec).commits) return [];
  const named = [spec.settings.plans, planIdOf(spec.path) && posix.dirname(spec.path), 'plans', 'advisor-plans'];
  const folders = named.flatMap((folder) =>
    folder ? [relative(spec.repository.root, resolve(spec.repository.root, folder))] : [],
  );
  const own = isTaskList(spec.path) ? `${posix.dirname(spec.path)}/` : null;
  return paths.filter((path) => {
    if (own && path.startsWith(own)) return false;
    const isMarkdown = /\.(?:md|markdown)$/i.test(path) && !/^readme\./i.test(posix.basename(path));
    return (
      isMarkdown &&
      folders.some((folder) => (folder ? path.startsWith(`${folder}/`) : !path.includes('/') && !!planIdOf(path)))
    );
  });
}
