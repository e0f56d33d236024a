import type { Finding, Round } from '../../model/status/run.js';

/** The share of their words that two findings about one file must have in common to be the same finding. */
const SAME_WORDING = 0.75;

/** Marks each later finding that round 1 had too, whether or not its reviewer said so. */
export function markSurvivors(rounds: Round[]): Round[] {
  const earlier = rounds[0]?.findings ?? [];
  return rounds.map((round, index) => ({
    ...round,
    findings: round.findings.map((finding) => ({
      ...finding,
      survived: index > 0 && (finding.survived || earlier.some((other) => isSame(finding, other))),
    })),
  }));
}

/** Lines are not compared, since a revision moves them. */
function isSame(a: Finding, b: Finding): boolean {
  const [first, second] = [wordsOf(a), wordsOf(b)];
  const shared = [...first].filter((word) => second.has(word)).length;
  return a.file === b.file && shared / (first.size + second.size - shared) >= SAME_WORDING;
}

function wordsOf({ problem }: Finding): Set<string> {
  return new Set(problem.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}
