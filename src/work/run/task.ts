// Work that has no plan file.

import { sha256 } from '../../base/ids.js';
import { oneLine } from '../../base/text/plain.js';
import { NO_PLAN_FILE } from '../../model/status/run.js';
import { readPlan } from '../../plan/read.js';
import type { PlanFile } from '../../system/backlog/folder.js';

/** A task's first line is its title. Whatever of a plan it has, such as done criteria, counts as in a file. */
export function planFromTask(task: string): PlanFile {
  const title = oneLine(task.replace(/\n.*/s, ''), 72);
  return planFromText(/^#\s/.test(task) ? task : `# ${title}\n\n${task}`, NO_PLAN_FILE);
}

export function planFromText(written: string, path: string): PlanFile {
  const hasFile = path !== NO_PLAN_FILE;
  const { plan, text } = readPlan(Buffer.from(written), hasFile ? path : 'task');
  // Whoever gives a bare task knows that it has no criteria and no scope.
  const problems = plan.problems.filter(({ severity, line }) => hasFile || severity === 'error' || line !== null);
  return { path, text, hash: sha256(text), plan: { ...plan, problems } };
}
