// What a run does to another tool's plan: it ticks the list, and may edit the documents.

import { posix } from 'node:path';
import { decodeText } from '../../base/text/decode.js';
import { isTaskList } from '../../plan/formats/names.js';
import { hashOfList } from '../../plan/identity.js';
import { wholePathOf } from '../../plan/part-path.js';
import { tasksLeftOpen, withTicksOf } from '../../plan/ticks.js';
import { isDocument } from '../../system/backlog/plan-folders.js';
import { capture } from '../../system/git/candidate.js';
import { entryChanges } from '../../system/git/mix.js';
import { bytesOf, putFile } from '../../system/git/one-file.js';
import type { Worktree } from '../../system/git/worktree.js';
import type { PlanContext } from '../../work/run/spec.js';

const MAX_OPEN_TASKS = 50;

/** Undoes every edit of the list but its ticks, so that no executor rewords or drops a task. */
export async function keepOnlyTicks({ repository, spec }: PlanContext, worktree: Worktree): Promise<void> {
  const { tickedList, existing, base } = spec;
  if (!tickedList || existing?.conflicts?.includes(tickedList)) return;
  const changes = await entryChanges(repository, existing?.tree ?? base, (await capture(worktree)).tree);
  const change = changes.find(({ path }) => path === tickedList);
  if (!change?.before) return;
  // Byte by byte, so that the list keeps its encoding and its line ends.
  const [before, after] = await Promise.all([bytesOf(repository, change.before), bytesOf(repository, change.after)]);
  const ticked = Buffer.from(withTicksOf(before.toString('latin1'), after.toString('latin1')), 'latin1');
  if (!change.after || !ticked.equals(after)) await putFile(worktree, change, ticked);
}

/** What the advisor pass rules on: the boxes that the tree leaves open, less those that are deferred anyway. */
export async function openTasksIn({ repository, spec }: PlanContext, tree: string): Promise<string[]> {
  const { tickedList, plan, text } = spec;
  if (!tickedList) return [];
  const change = (await entryChanges(repository, spec.base, tree)).find(({ path }) => path === tickedList);
  const edited = change?.after ? decodeText(await bytesOf(repository, change.after), tickedList) : text;
  const deferred = new Set(plan.deferred.map(({ line }) => line));
  const open = tasksLeftOpen(plan.tasks ?? [], text, edited).filter(({ line }) => !deferred.has(line));
  const [firstOfTheRest] = open.slice(MAX_OPEN_TASKS);
  return [
    ...open.slice(0, MAX_OPEN_TASKS).map((task) => `This task is not ticked: ${task.text}`),
    ...(firstOfTheRest
      ? [`${open.length - MAX_OPEN_TASKS} more tasks are not ticked, from "${firstOfTheRest.text}" on.`]
      : []),
  ];
}

/** Once the tree has landed, the plan will read otherwise. It must not be taken for new work then. */
export async function notePlanAsLeft({ repository, record, spec }: PlanContext, tree: string): Promise<void> {
  if (!isTaskList(spec.path)) return;
  const list = wholePathOf(spec.path);
  const folder = `${posix.dirname(list)}/`;
  // From the user's own commit, since an earlier part may have made the edit.
  const edits = (await entryChanges(repository, spec.origin, tree)).filter(
    ({ path }) => path.startsWith(folder) && isDocument(path.slice(folder.length)),
  );
  if (!edits.length) return;
  const texts = new Map(spec.documents?.map(({ path, text }) => [path, text]));
  for (const { path, after } of edits) {
    if (after?.startsWith('100')) texts.set(path, decodeText(await bytesOf(repository, after), path));
    else texts.delete(path);
  }
  record.notePlanAsLeft(
    hashOfList(
      list,
      spec.text,
      [...texts].map(([path, text]) => ({ path, text })),
    ),
  );
}
