// Which plan of a batch runs when, and on what. Pure, so that the workflow can use it.

import type { Entry } from '../../model/status/batch.js';
import type { Outage } from '../../model/status/words.js';
import { tokensSpent } from '../../model/usage.js';

export interface Start {
  index: number;
  /** Commits that its base must contain. */
  tips: string[];
  budget: number | null;
}

/** The plans to start now. */
export function startable(entries: Entry[], jobs: number, budget: number | null): Start[] {
  if (outageOf(entries)) return [];
  const working = entries.filter(({ state }) => state === 'working').length;
  const ready = readyEntries(entries).slice(0, Math.max(0, jobs - working));
  if (budget === null || !ready.length) return ready.map((start) => ({ ...start, budget: null }));

  // Each run is handed its share for good, so together they cannot overspend. A sliver waits for more to come back.
  const share = Math.floor((budget - total(entries, reserved)) / ready.length);
  const worthStarting = working ? (budget - total(entries, spent)) / (2 * jobs) : 0;
  return share > Math.max(0, worthStarting) ? ready.map((start) => ({ ...start, budget: share })) : [];
}

/** One run's trouble with the provider would be every run's, so it pauses the batch. */
export function outageOf(entries: Entry[]): Outage | null {
  const isCurrent = ({ state, own }: Entry): boolean => state === 'working' || (state === 'waiting' && own);
  return entries.find((entry) => entry.outage && isCurrent(entry))?.outage ?? null;
}

/** Gives every plan that never started its reason, once nothing can move. */
export function skipTheRest(entries: Entry[]): Entry[] {
  const unreachable = unreachableEntries(entries);
  const halt = outageOf(entries) ?? 'token_budget_exhausted';
  return entries.map((entry, index) =>
    entry.state === 'pending'
      ? { ...entry, state: 'skipped', reason: unreachable[index] ? 'dependency_not_approved' : halt }
      : entry,
  );
}

/** The order of starts if every plan passes and all take equally long. */
export function waves(entries: Entry[], jobs: number): Entry[][] {
  const pass = (entry: Entry): Entry => ({ ...entry, state: 'approved', tip: entry.run });
  const imagined = entries.map((entry) => (entry.state === 'working' ? pass(entry) : entry));
  const result: Entry[][] = [];
  for (let wave = startable(imagined, jobs, null); wave.length; wave = startable(imagined, jobs, null)) {
    result.push(wave.flatMap(({ index }) => entries[index] ?? []));
    for (const { index } of wave) imagined.splice(index, 1, ...imagined.slice(index, index + 1).map(pass));
  }
  return result;
}

function readyEntries(entries: Entry[]): Omit<Start, 'budget'>[] {
  const unreachable = unreachableEntries(entries);
  const inTheWay: boolean[] = [];
  const offers: string[][] = [];
  return entries.flatMap(({ state, needs, stacksOn, follows, tip }, index) => {
    const beneath = [...needs, ...stacksOn];
    const tips = [...new Set(beneath.flatMap((earlier) => offers[earlier] ?? []))];
    const isBehind = beneath.some((earlier) => inTheWay[earlier]);
    const willRun = state === 'pending' && !unreachable[index];
    // A plan that drops out leaves those above it standing on what it stood on.
    inTheWay[index] = state === 'working' || willRun || (!tip && isBehind);
    offers[index] = tip ? [tip] : tips;
    return willRun && !isBehind && !follows.some((earlier) => inTheWay[earlier]) ? [{ index, tips }] : [];
  });
}

/** For each plan, whether a dependency has failed or waits for a person. */
function unreachableEntries(entries: Entry[]): boolean[] {
  const unreachable: boolean[] = [];
  const withoutHope: boolean[] = [];
  for (const [index, { state, needs, tip }] of entries.entries()) {
    unreachable[index] = needs.some((earlier) => withoutHope[earlier]);
    withoutHope[index] = state === 'pending' ? !!unreachable[index] : state !== 'working' && !tip;
  }
  return unreachable;
}

const spent = (entry: Entry): number => tokensSpent(entry.usage);
const reserved = (entry: Entry): number => Math.max(spent(entry), entry.state === 'working' ? (entry.budget ?? 0) : 0);

function total(entries: Entry[], tokens: (entry: Entry) => number): number {
  return entries.filter(({ own }) => own).reduce((sum, entry) => sum + tokens(entry), 0);
}
