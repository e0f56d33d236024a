// A part of a plan runs as a plan of its own, on top of the part before it.

import { isAllTicked } from './ticks.js';
import type { Lines, Plan } from './types.js';

export function partId(id: string, number: number): string {
  return `${id}.${number}`;
}

/** `text` is the whole plan's. */
export function partOfPlan(plan: Plan, text: string, number: number): Plan {
  const { parts = [], id, title } = plan;
  const part = parts[number - 1];
  if (!part) {
    const message = `Plan ${id} has no part ${number}. To list its parts, run: improve check`;
    return { ...plan, problems: [...plan.problems, { severity: 'error', line: null, message }] };
  }
  const { lines, ...own } = part;
  // One that is ticked is in the user's commit already, so the open one before it is needed too.
  const lastOpen = parts.slice(0, number - 1).findLastIndex((earlier) => !isAllTicked(earlier)) + 1;
  const needed = [...new Set([lastOpen, number - 1])].filter(Boolean).map((earlier) => partId(id, earlier));
  return {
    ...plan,
    ...own,
    id: partId(id, number),
    dependsOn: lastOpen ? needed : [...plan.dependsOn, ...needed],
    statesDependencies: true,
    parts: [],
    partOf: { id, title, number, count: parts.length, text: textOfLines(text, lines) },
  };
}

export function textOfLines(text: string, ranges: Lines[]): string {
  const lines = text.split('\n');
  return ranges
    .map(({ first, end }) =>
      lines
        .slice(first - 1, end - 1)
        .join('\n')
        .trim(),
    )
    .join('\n\n');
}
