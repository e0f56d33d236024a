import { anyOf } from './any-of.js';
import { compilePatterns, matches } from './patterns.js';

const USUAL_TEST_FILE = anyOf(
  /(?:^|\/)(?:[Tt]ests?|__tests__|__snapshots__|specs?|testdata|e2e|\w+Tests)\//,
  /(?:^|[/._-])(?:tests?|spec)\.\w+$|(?:^|\/)(?:test[_-][^/]+|conftest\.py)$|\w(?:Tests?|Spec)\.\w+$/,
);

/** Those of the paths that are tests or their fixtures: by these patterns if there are any, or else by the usual names. */
export function testFilesAmong(paths: string[], patterns?: string[]): string[] {
  const compiled = patterns && compilePatterns(patterns);
  return paths.filter((path) => compiled?.some((pattern) => matches(pattern, path)) ?? USUAL_TEST_FILE.test(path));
}
