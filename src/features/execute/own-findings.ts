// What Improve's own code holds against a candidate, beside its gates and its scope.

import { join } from 'node:path';
import { entryAt } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import { sideCheckout } from '../../engine/checkouts.js';
import type { GateReport } from '../../engine/gates.js';
import { worktreeOf } from '../../engine/worktree.js';
import { traitsOf } from '../../model/commands.js';
import type { Finding } from '../../model/status/run.js';
import type { Capture } from '../../system/git/candidate.js';
import { untrackedPaths } from '../../system/git/candidate.js';
import { withMarkersLeft } from '../../system/git/conflict-markers.js';
import type { FileChange } from '../../system/git/diff.js';
import { needingAFilter } from '../../system/git/filters.js';
import type { Worktree } from '../../system/git/worktree.js';
import { restore } from '../../system/git/worktree.js';
import type { Checks } from '../../work/run/evidence.js';
import type { PlanContext, PlanSpec } from '../../work/run/spec.js';

const MAX_UNDECIDED = 500;

interface Checked extends GateReport, Pick<Checks, 'tree' | 'isEmpty' | 'undecided'>, Pick<Capture, 'uncaptured'> {
  changes: FileChange[];
}

/** It leaves the clean checkout at the candidate, for the reviewers. */
export async function ownFindings(context: PlanContext, checked: Checked): Promise<Finding[]> {
  const { repository, spec } = context;
  const { tree, changes, isEmpty, uncaptured, results, setupFailure, rewritten } = checked;
  const { commits } = traitsOf(spec);
  const checkout = await sideCheckout(context, 'clean', { include: true });
  const { conflicts = [], conflictedTree } = spec.existing ?? {};
  const unresolved = conflictedTree ? await withMarkersLeft(repository, conflictedTree, tree, conflicts) : [];
  const gatesPassed = results.every(({ passed }) => passed);
  const hidden = gatesPassed || !commits ? [] : await ignoredOnlyIn(await worktreeOf(context), checkout);
  await restore(checkout, tree);
  // A person's own commits have been through their filters.
  const written = changes.map(({ path }) => path).filter((path) => entryAt(join(checkout.root, path)));
  const unfiltered = commits ? await needingAFilter(repository, checkout, written) : [];
  const { undecided } = checked;

  const finding = (severity: Finding['severity'], file: string | undefined, problem: string, fix: string): Finding => ({
    source: 'checks',
    severity,
    file: file ? safeText(context, file, 300) : null,
    line: null,
    problem: safeText(context, problem, 2000),
    fix,
    survived: false,
  });
  return [
    isEmpty &&
      finding(
        'BLOCKER',
        undefined,
        `The candidate is empty: ${whyEmpty(spec, changes)}.`,
        'Do what was asked, or stop and say why.',
      ),
    unresolved.length &&
      finding(
        'BLOCKER',
        unresolved[0],
        `Conflict markers are left in ${listOf(unresolved)}.`,
        'Resolve those conflicts.',
      ),
    setupFailure && finding('BLOCKER', undefined, setupFailure, 'Make setup work on a fresh checkout.'),
    uncaptured.length &&
      finding(
        'BLOCKER',
        uncaptured[0],
        `A commit cannot hold the edits in ${listOf(uncaptured)}: that is a submodule or a nested repository.`,
        'Undo them, or stop if the plan needs them.',
      ),
    unfiltered[0] &&
      finding(
        'BLOCKER',
        unfiltered[0].path,
        `${listOf(unfiltered.map(({ path }) => path))} must pass the git filter "${unfiltered[0].filter}", which Improve does not run, and would be committed without it.`,
        "Undo that change, and leave it to the plan's owner.",
      ),
    undecided.length > MAX_UNDECIDED &&
      finding(
        'BLOCKER',
        undecided[0],
        `It changes ${undecided.length} paths that the scope does not list, which is too many to rule on.`,
        'Undo what the plan does not need. If it needs them, its owner has to list them or their folder.',
      ),
    rewritten.length &&
      finding(
        'MINOR',
        rewritten[0],
        `The gates changed ${listOf(rewritten)} as they ran. The commit will not have those changes.`,
        'If they belong to the work, run that gate and keep what it writes.',
      ),
    hidden.length &&
      finding(
        'MINOR',
        hidden[0],
        `Git ignores ${listOf(hidden)}, so the gates ran without that, as they would on the commit.`,
        'If the change needs it, give it a name that git does not ignore.',
      ),
  ].filter((entry) => typeof entry === 'object' && entry !== null);
}

function whyEmpty({ tickedList }: PlanSpec, changes: FileChange[]): string {
  if (changes.length === 1 && changes[0]?.path === tickedList) return 'it only ticks boxes';
  return `no file differs from the ${changes.length ? 'last checkpoint' : 'base'}`;
}

/** Ignored files that the executor had and the gates had not. */
async function ignoredOnlyIn(worktree: Worktree, clean: Worktree): Promise<string[]> {
  const ignored = await untrackedPaths(worktree, '--ignored', '--directory', '--no-empty-directory');
  return ignored.filter((path) => !entryAt(join(clean.root, path)));
}
