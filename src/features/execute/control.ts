// The trees that a candidate is compared with. The control is the base with every file of the change that judges it,
// so that a skipped, deleted or narrowed test does on the control just what it does on the change.

import { reachOf } from '../../plan/gates/scripts.js';
import { isLockfile, isManifest } from '../../plan/generated-files.js';
import { differsInChecks, isRunnerSettings } from '../../plan/runner-settings.js';
import { testFilesAmong } from '../../plan/test-files.js';
import { CommitFiles } from '../../system/git/commit-files.js';
import type { FileChange } from '../../system/git/diff.js';
import type { EntryChange } from '../../system/git/mix.js';
import { entryChanges, treeWith } from '../../system/git/mix.js';
import type { Probe } from '../../work/run/evidence.js';
import type { PlanContext } from '../../work/run/spec.js';

export type Controls = Omit<Probe, 'withoutTheChange' | 'oldTests'>;

export async function controlsFor(
  context: PlanContext,
  tree: string,
  counts: FileChange[],
): Promise<Controls & { changedChecks: string[] }> {
  const { repository, spec } = context;
  const before = new CommitFiles(repository, spec.base);
  const after = new CommitFiles(repository, tree);
  const [changes, ...reaches] = await Promise.all([
    entryChanges(repository, spec.base, tree),
    reachOf(spec.gates, (path) => before.read(path)),
    reachOf(spec.gates, (path) => after.read(path)),
  ]);
  const testPaths = new Set(
    testFilesAmong(
      changes.map(({ path }) => path),
      spec.settings.tests,
    ),
  );
  const isScript = (path: string): boolean => reaches.some(({ files }) => files.has(path));
  const judges = ({ path }: EntryChange): boolean =>
    testPaths.has(path) || isScript(path) || isRunnerSettings(path) || isManifest(path) || isLockfile(path);

  const scripts = new Set(reaches.flatMap(({ packageScripts }) => [...packageScripts]));
  const changedChecks: string[] = [];
  for (const { path, before: existed } of spec.gates.length ? changes : []) {
    const isCheck = isRunnerSettings(path) || (isScript(path) && !testPaths.has(path));
    const hasOtherChecks = async (): Promise<boolean> =>
      differsInChecks(path, (await before.read(path)) ?? '', (await after.read(path)) ?? '', scripts);
    if (isCheck || (existed && isManifest(path) && (await hasOtherChecks()))) changedChecks.push(path);
  }

  const oldTests = changes.filter((change) => change.before && testPaths.has(change.path));
  const added = new Set(changes.filter((change) => !change.before).map((change) => change.after));
  const onlyLoses = new Set(
    counts.filter(({ insertions, deletions }) => !insertions && deletions).map(({ path }) => path),
  );
  const laidOnBase = async (entries: EntryChange[]): Promise<string> => {
    if (entries.length === changes.length) return tree;
    return entries.length ? treeWith(repository, spec.base, entries, 'after') : spec.base;
  };
  const [control, withNewFiles, withOldTests] = await Promise.all([
    laidOnBase(changes.filter(judges)),
    laidOnBase(changes.filter((change) => judges(change) || !change.before)),
    oldTests.length ? treeWith(repository, tree, oldTests, 'before') : tree,
  ]);
  return {
    control,
    withNewFiles,
    withOldTests,
    hasTestChanges: testPaths.size > 0,
    editedTests: oldTests.map(({ path }) => path),
    // A test that has only moved is not lost.
    shrunkTests: oldTests
      .filter((change) => onlyLoses.has(change.path) && !added.has(change.before))
      .map(({ path }) => path),
    changedChecks,
  };
}
