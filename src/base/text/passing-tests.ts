const PASSING =
  /^\s*(?:[✔✓√] |ok \d+(?!.*# (?:SKIP|TODO))\b|# Subtest: |PASS +\S|--- PASS: |=== (?:RUN|PAUSE|CONT) |test \S.* \.\.\. ok$|\S+::.* PASSED\b)/;

/** A test runner's output without the lines of the tests that passed. Failures, skips and totals stay. */
export function withoutPassingTests(output: string): string {
  const kept: string[] = [];
  let state: 'other' | 'passed' | 'details' = 'other';
  for (const line of output.split('\n')) {
    // In TAP, a block of details follows each test.
    if (state === 'details') state = line.trim() === '...' ? 'other' : 'details';
    else if (state === 'passed' && line.trim() === '---') state = 'details';
    else if (PASSING.test(line.slice(0, 500))) state = 'passed';
    else {
      state = 'other';
      kept.push(line);
    }
  }
  return kept.join('\n');
}
