import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { Refusal } from '../../../base/errors.js';
import { isInside, listFolder, realPathOrNull } from '../../../base/files.js';
import type { Env } from '../../../base/programs.js';
import { isFile, isPlanned, readBrief, readMeta, updatedAt } from './work-item.js';

export interface Target {
  file: string;
  /** The folder of the work item that the plan belongs to. */
  item: string | null;
}

/** The folders whose `.agent` counts, the preferred first. A Codex worktree's base repository is `~/NAME`. */
export function agentRoots(cwd: string, repository: string, env: Env): string[] {
  const name = /\/\.codex\/worktrees\/[^/]+\/([^/]+)/.exec(cwd)?.[1];
  const roots = [cwd, repository, ...(name ? [join(env.HOME || homedir(), name)] : [])];
  return [...new Set(roots.flatMap((root) => realPathOrNull(root) ?? []))];
}

/** The plan that was named; else the active work item's, the latest work item's, or the pending one. */
export function locateExecPlan(roots: string[], named?: string): Target {
  if (named) return namedTarget(roots, named);
  const plans = [...roots.flatMap(activeItem).filter(isPlanned), ...plannedItems(roots)].map(planIn);
  const pending = roots.map((root) => join(root, '.agent/execplan-pending.md'));
  // A link or a pointer that came with the repository must not choose a file elsewhere to be rewritten.
  const bounds = roots.flatMap((root) => [root, realPathOrNull(join(root, '.agent')) ?? root]);
  const isInBounds = (file: string): boolean => bounds.some((folder) => isInside(folder, realpathSync(file)));
  const file = [...plans, ...pending].find((path) => isFile(path) && isInBounds(path));
  if (file) return targetOf(file);
  const where = roots.map((root) => join(root, '.agent')).join(' or ');
  throw new Refusal(
    'no_such_plan',
    `There is no ExecPlan in ${where}: no work item with a completed plan, and no execplan-pending.md. Name one: improve refine FILE`,
  );
}

function namedTarget(roots: string[], named: string): Target {
  const forms = [
    named,
    planIn(named),
    planIn(join('.agent/work', named)),
    join('.agent/potential-bugs', `${named.replace(/\.md$/i, '')}.md`),
  ];
  const file = forms.flatMap((form) => roots.map((root) => resolve(root, form))).find(isFile);
  if (file) return targetOf(file);
  throw new Refusal(
    'no_such_plan',
    `${named} is not a plan, a work item with an execplan.md, or a name in .agent/potential-bugs. Check the path.`,
  );
}

function targetOf(path: string): Target {
  const folder = realpathSync(dirname(path));
  const isItem = basename(path) === 'execplan.md' && isFile(join(folder, 'meta.json'));
  return { file: realpathSync(path), item: isItem ? folder : null };
}

/** `.agent/active` is a link to a work item, or a file that holds its path or name. */
function activeItem(root: string): string[] {
  const pointer = join(root, '.agent/active');
  if (!realPathOrNull(pointer)) return [];
  if (statSync(pointer).isDirectory()) return [pointer];
  const name = readBrief(pointer)?.trim().split('\n')[0]?.trim();
  return name ? ['.', '.agent', '.agent/work'].map((from) => resolve(root, from, name)) : [];
}

/** Newest first. Of two copies of one item, only the preferred root's counts. */
function plannedItems(roots: string[]): string[] {
  const items = new Map<string, string>();
  for (const work of roots.map((root) => join(root, '.agent/work'))) {
    for (const name of listFolder(work)) {
      if (!items.has(name) && readMeta(join(work, name))) items.set(name, join(work, name));
    }
  }
  return [...items.values()].filter(isPlanned).sort((a, b) => updatedAt(b) - updatedAt(a));
}

function planIn(item: string): string {
  return join(item, 'execplan.md');
}
