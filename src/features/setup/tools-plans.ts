import { countOf } from '../../base/text/plain.js';
import { Backlog } from '../../system/backlog/folder.js';
import { TOOLS_FOLDERS } from '../../system/backlog/plan-folders.js';

/** The folder of another tool's that has the most plans still to do, and what to tell the user of each such folder. */
export function findToolsPlans(root: string): { folder: string; notes: string[] } | null {
  const found = TOOLS_FOLDERS.map((folder) => {
    const backlog = new Backlog(root, folder);
    const numbered = new Set(backlog.numberedFiles());
    const plans = backlog.files().filter((file) => !numbered.has(file));
    return { folder, all: plans.length, open: plans.filter((file) => !backlog.rowOf(file)).length };
  })
    .filter(({ all }) => all > 0)
    .sort((a, b) => b.open - a.open);
  const notes = found.map(({ folder, all, open }, at) => {
    const how = at ? 'To run one, name it by its path.' : '"improve execute" runs all of those, so tick what is done.';
    return `${folder} has ${countOf(all, 'plan')}, with ${open} not marked as done. ${how}`;
  });
  return found[0] ? { folder: found[0].folder, notes } : null;
}
