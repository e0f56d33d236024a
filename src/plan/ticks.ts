// The boxes of a list of tasks, as text. A tick says how far the work is, and is no change to the plan.

import type { Task } from './types.js';

const BOX = /^([ \t>]*(?:[-*+]|\d+[.)])[ \t]+\[)([ xX~-]?)(\](?!\().*)/;

export function withoutTicks(text: string): string {
  return text.replace(new RegExp(BOX, 'gm'), '$1 $3');
}

/** The list as it was, with each box as the edited list has it. A task that was reworded or removed keeps its box. */
export function withTicksOf(list: string, edited: string): string {
  const marks = new Map<string, string[]>();
  for (const line of edited.split('\n').reverse()) {
    const [, , mark = '', task] = BOX.exec(line) ?? [];
    if (task === undefined) continue;
    const ofThisWording = marks.get(task.trimEnd()) ?? [];
    ofThisWording.push(mark);
    marks.set(task.trimEnd(), ofThisWording);
  }
  return list.replace(new RegExp(BOX, 'gm'), (line, bullet: string, before: string, task: string) => {
    const mark = marks.get(task.trimEnd())?.pop() ?? before;
    if (isTick(mark) === isTick(before)) return line;
    return `${bullet}${isTick(mark) ? mark : ' '}${task}`;
  });
}

/** Those of the list's tasks that the plan needs, and that the edited list has not ticked. */
export function tasksLeftOpen(tasks: Task[], list: string, edited: string): Task[] {
  const lines = withTicksOf(list, edited).split('\n');
  return tasks.filter(({ line, isTicked, isOptional }) => {
    const mark = BOX.exec(lines[line - 1] ?? '')?.[2];
    return !isOptional && !(mark === undefined ? isTicked : isTick(mark));
  });
}

/** Whether nothing is left to do. A list with no boxes never says so. */
export function isAllTicked({ tasks = [] }: { tasks?: Task[] }): boolean {
  return tasks.some(({ isTicked }) => isTicked) && tasks.every(({ isTicked, isOptional }) => isTicked || isOptional);
}

function isTick(mark: string): boolean {
  return mark.toLowerCase() === 'x';
}
