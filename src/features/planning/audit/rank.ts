import type { Category, Depth } from '../../../model/audit-arguments.js';
import type { Effort, Level, Rating } from '../../../model/status/planning.js';

const IMPACT: Record<Level, number> = { HIGH: 9, MEDIUM: 3, LOW: 1 };
const EFFORT: Record<Effort, number> = { S: 1, M: 2, L: 4 };
const CONFIDENCE: Record<Level, number> = { HIGH: 1, MEDIUM: 0.6, LOW: 0.25 };
const SAFETY: Record<Level, number> = { HIGH: 0.5, MEDIUM: 0.8, LOW: 1 };

const CUTS: Record<Depth, { most: number; confidence: Level[] }> = {
  quick: { most: 6, confidence: ['HIGH'] },
  standard: { most: 30, confidence: ['HIGH', 'MEDIUM'] },
  deep: { most: 40, confidence: ['HIGH', 'MEDIUM', 'LOW'] },
};
const MOST_OPTIONS = 6;

/** Impact over effort, discounted for doubt and for the risk of the fix. */
export function scoreOf({ impact, effort, confidence, risk }: Rating): number {
  return Math.round((100 * IMPACT[impact] * CONFIDENCE[confidence] * SAFETY[risk]) / EFFORT[effort]) / 100;
}

/** Those that an audit of this depth reports: defects, best first, and then direction options. */
export function rank<T extends Rating & { category: Category }>(findings: T[], depth: Depth): T[] {
  const { most, confidence } = CUTS[depth];
  const sorted = findings
    .filter((finding) => confidence.includes(finding.confidence))
    .sort((a, b) => scoreOf(b) - scoreOf(a));
  return [
    ...sorted.filter(({ category }) => category !== 'direction').slice(0, most),
    ...sorted.filter(({ category }) => category === 'direction').slice(0, MOST_OPTIONS),
  ];
}

/** The same edges without those that name nothing or would close a cycle. Positions count from 1. */
export function withoutCycles(needs: number[][]): number[][] {
  const kept = needs.map(() => new Set<number>());
  const reaches = (from: number, goal: number, seen = new Set<number>()): boolean =>
    from === goal ||
    (!seen.has(from) && [...(kept[from - 1] ?? [])].some((next) => reaches(next, goal, seen.add(from))));
  for (const [index, wanted] of needs.entries()) {
    for (const other of wanted) if (kept[other - 1] && !reaches(other, index + 1)) kept[index]?.add(other);
  }
  return kept.map((edges) => [...edges]);
}
