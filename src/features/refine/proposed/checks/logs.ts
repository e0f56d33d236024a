import { LOGS, MARKER } from '../contract.js';
import type { Entry, Proposal } from '../entries.js';
import { type Fault, missingFields, word } from './fault.js';

const ALLOWED = {
  iteration: [/^\d*$/, 'a whole number'],
  round_decision: [/^(?:continue|close|)$/, 'continue or close'],
  risk_delta: [/^(?:up|down|flat|)$/, 'up, down or flat'],
  iteration_health_score: [/^[0-3]?$/, 'from 0 to 3'],
} as const;

/** The three logs are complete, cover one unbroken range that ends at the marker, and agree with each other. */
export function* checkLogs(plan: Proposal): Iterable<Fault> {
  const marker = MARKER.exec(plan.text)?.[1];
  const told = new Map<string, string>();
  let range: { name: string; first: number } | undefined;

  for (const name of LOGS) {
    const entries = plan.entries(name);
    const numbers = entries.map(iterationOf).filter(Number.isInteger);
    const [first, last] = [numbers[0], numbers.at(-1)];
    const faults = entries.flatMap((entry) => [...missingFields(name, entry), ...checkValues(entry, told)]);
    const fault = (message: string) => faults.push({ line: plan.lineOf(name), message: `${name} ${message}.` });
    if (first !== undefined) {
      range ??= { name, first };
      if (numbers.some((number, at) => number !== first + at)) fault('must have one entry for each round, in order');
      if (marker && last !== Number(marker)) fault(`ends at iteration ${last}, but the plan is at ${marker}`);
      if (first !== range.first) fault(`starts at iteration ${first}, but ${range.name} at ${range.first}`);
    } else if (!entries.length && plan.sections.get(name)?.blocks.length) fault('has no entry');
    yield* faults.map((found) => ({ ...found, advisory: name === 'Iteration Reports' }));
  }
}

function iterationOf({ fields }: Entry): number {
  return Number(word(fields, 'iteration') || Number.NaN);
}

function* checkValues(entry: Entry, told: Map<string, string>): Iterable<Fault> {
  const { line, fields } = entry;
  for (const [name, [pattern, expected]] of Object.entries(ALLOWED)) {
    if (!pattern.test(word(fields, name))) yield { line, message: `${name} must be ${expected}.` };
  }
  const iteration = iterationOf(entry);
  if (!Number.isInteger(iteration)) return;
  for (const name of ['focus', 'round_decision', 'delta_kind'].filter((shared) => fields.get(shared))) {
    const key = `${name} of iteration ${iteration}`;
    if (!told.has(key)) told.set(key, word(fields, name));
    else if (told.get(key) !== word(fields, name)) yield { line, message: `The logs disagree on the ${key}.` };
  }
}
