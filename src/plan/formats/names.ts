// How other tools name their plans' files.

import { posix } from 'node:path';
import { partNumberOf, wholePathOf } from '../part-path.js';

const GSD_FILE = /^(\d+(?:\.\d+)?-\d+)-PLAN\.md$/;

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
  return isTaskList(path)
    ? posix.basename(posix.dirname(path))
    : posix.basename(path).replace(/\.(?:md|markdown)$/i, '');
}

/** "02-04" for `02-04-PLAN.md`. */
export function gsdNumberOf(path: string): string | undefined {
  return GSD_FILE.exec(posix.basename(path))?.[1];
}

/** GSD takes a plan for done once this file lies beside it. */
export function gsdSummaryOf(path: string): string {
  return path.replace(/PLAN\.md$/, 'SUMMARY.md');
}
