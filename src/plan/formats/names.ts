// How other tools name their plans' files. Workflows use this too, so it needs nothing of Node.

import { partNumberOf, wholePathOf } from '../part-path.js';

const GSD_FILE = /(?:^|\/)(\d+(?:\.\d+)?-\d+)-PLAN\.md$/;

/** Whether this is the list of a folder that is a plan. */
export function isTaskList(path: string): boolean {
  return /\/tasks\.md$/i.test(wholePathOf(path));
}

/** As far as its path tells. */
export function isOtherTools(path: string): boolean {
  return isTaskList(path) || !!partNumberOf(path) || !!gsdNumberOf(path);
}

/** For a plan with no number: its folder's name, or its file's. */
export function nameOfPlan(path: string): string {
  const [file = '', folder = ''] = path.split('/').reverse();
  return isTaskList(path) ? folder : file.replace(/\.(?:md|markdown)$/i, '');
}

/** "02-04" for `02-04-PLAN.md`. */
export function gsdNumberOf(path: string): string | undefined {
  return GSD_FILE.exec(path)?.[1];
}

/** GSD takes a plan for done once this file lies beside it. */
export function gsdSummaryOf(path: string): string {
  return path.replace(/PLAN\.md$/, 'SUMMARY.md');
}
