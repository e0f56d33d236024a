import type { Entry } from '../../model/status/batch.js';

/** A plan before it has a place in the batch. `needs` and `follows` name other plans of the batch. */
export interface Unplaced<Key> {
  key: Key;
  priority: number | null;
  needs: Key[];
  follows: Key[];
  /** False if it has been run already, or cannot be. */
  willRun: boolean;
}

export type Placed<Key> = { key: Key } & Pick<Entry, 'needs' | 'stacksOn' | 'follows'>;

/** Orders plans by dependency, then priority, then as given, and stacks those that overlap. They must hold no cycle. */
export function arrange<Key>(plans: Unplaced<Key>[], overlap: (a: Key, b: Key) => boolean): Placed<Key>[] {
  const ordered = order(plans);
  const position = new Map(ordered.map(({ key }, index) => [key, index]));
  const beneath: Set<number>[] = [];

  return ordered.map((plan, index) => {
    const below = new Set<number>();
    beneath[index] = below;
    if (!plan.willRun) return { key: plan.key, needs: [], stacksOn: [], follows: [] };

    const earlier = (keys: Key[]): number[] => keys.map((key) => position.get(key) ?? index).filter((at) => at < index);
    const standOn = (at: number): void => {
      for (const lower of [at, ...(beneath[at] ?? [])]) below.add(lower);
    };
    const needs = earlier(plan.needs);
    needs.forEach(standOn);
    // Nearest first, and only what is not beneath it already, so that n plans on one file make n edges.
    const stacksOn: number[] = [];
    for (let at = index - 1; at >= 0; at--) {
      const other = ordered[at];
      if (!other || below.has(at) || !overlap(plan.key, other.key)) continue;
      stacksOn.push(at);
      standOn(at);
    }
    return { key: plan.key, needs, stacksOn, follows: earlier(plan.follows) };
  });
}

function order<Key>(plans: Unplaced<Key>[]): Unplaced<Key>[] {
  const rank = ({ willRun, priority }: Unplaced<Key>): number => (willRun ? (priority ?? 99) : -1);
  const left = plans.toSorted((a, b) => rank(a) - rank(b));
  const placed = new Map<Key, Unplaced<Key>>();
  const arePlaced = (keys: Key[]): boolean => keys.every((key) => placed.has(key));
  while (left.length) {
    // Soft dependencies may form a cycle. Then one of them gives way.
    const next =
      left.find(({ needs, follows }) => arePlaced(needs) && arePlaced(follows)) ??
      left.find(({ needs }) => arePlaced(needs));
    if (!next) throw new Error('The plans depend on each other in a cycle.');
    left.splice(left.indexOf(next), 1);
    placed.set(next.key, next);
  }
  return [...placed.values()];
}
