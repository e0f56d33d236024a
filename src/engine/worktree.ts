import { join } from 'node:path';
import { entryAt } from '../base/files.js';
import { listOf } from '../base/text/plain.js';
import type { PlanSpec } from '../features/execute/draft.js';
import type { Sandbox } from '../system/agents/codex/arguments.js';
import { type Capture, capture, lastPinned, pin, untrackedPaths, withoutSetupFiles } from '../system/git/candidate.js';
import { changedPaths } from '../system/git/diff.js';
import { ensureWorktree, openWorktree, resetTo, saveNotes, type Worktree } from '../system/git/worktree.js';
import { outputOf, runCommand, shell } from './command.js';
import type { StepContext } from './context.js';

/** A folder with more is taken for an unignored `.venv` or the like, where tools go on writing. */
const MAX_LEFTOVERS_A_FOLDER = 100;

export type PlanContext = StepContext<PlanSpec>;

export function branchOf({ record }: StepContext): string {
  return `improve/${record.name}`;
}

/** The executor's worktree. If it was deleted, it is rebuilt from the last candidate. */
export async function worktreeOf(context: StepContext): Promise<Worktree> {
  const { home, repository, record, spec } = context;
  const path = home.worktree(repository.root, record.name);
  return (
    (await openWorktree(repository, path)) ??
    ensureWorktree(home, repository, {
      path,
      commit: spec.base,
      branch: branchOf(context),
      tree: await lastPinned(repository, record.name),
      include: true,
    })
  );
}

export async function captureCandidate(context: StepContext): Promise<Capture> {
  const candidate = await capture(await worktreeOf(context));
  await pin(context.repository, context.record.name, candidate.tree);
  return candidate;
}

export interface Setup {
  key: string;
  commands: string[];
  checkout: Worktree;
  sandbox: Sandbox;
  /** What the checkout holds before, and again after. */
  tree: string;
}

/** Runs the declared setup. A `failure` names the command that failed, with its output. */
export async function setUp(
  context: StepContext,
  { key, commands, checkout, sandbox, tree }: Setup,
): Promise<{ failure: string | null; warnings: string[] }> {
  if (!commands.length) return { failure: null, warnings: [] };
  let failure: string | null = null;
  for (const [index, command] of commands.entries()) {
    const result = await runCommand(context, {
      key: `${key}-${index + 1}`,
      label: `setup: ${command}`,
      sandbox,
      argv: shell(command),
    });
    if (result.exitCode === 0) continue;
    failure = `The setup command \`${command}\` ${result.ending}.\n${outputOf(context, result, 1500)}`.trim();
    break;
  }
  return { failure, warnings: await undoSideEffects(checkout, tree, 'Setup') };
}

/** Puts tracked files back, and sets new untracked ones aside, so that no candidate holds what no executor wrote. */
export async function undoSideEffects(checkout: Worktree, tree: string, culprit: string): Promise<string[]> {
  const unknown = async (...options: string[]): Promise<string[]> =>
    withoutSetupFiles(checkout)(await untrackedPaths(checkout, ...options));
  const files = await unknown();
  const isBulky = (folder: string): boolean =>
    files.filter((path) => path.startsWith(folder)).length > MAX_LEFTOVERS_A_FOLDER;
  const left = files.length ? await unknown('--directory', '--no-empty-directory') : [];
  saveNotes(checkout, {
    neverCaptured: [...checkout.notes.neverCaptured, ...left.filter((path) => path.endsWith('/') && isBulky(path))],
  });
  const times = withoutSetupFiles(checkout)(files).map((path) => [
    path,
    entryAt(join(checkout.root, path))?.mtimeMs ?? 0,
  ]);
  saveNotes(checkout, { leftovers: { ...checkout.notes.leftovers, ...Object.fromEntries(times) } });

  const found = (await capture(checkout)).tree;
  const rewritten = await changedPaths(checkout, tree, found);
  if (rewritten.length) await resetTo(checkout, tree);
  return [
    ...(rewritten.length
      ? [`${culprit} changed ${listOf(rewritten)}. That was undone; git has it as tree ${found.slice(0, 12)}.`]
      : []),
    ...(left.length
      ? [`${culprit} left ${listOf(left)}, which git does not ignore. That is kept out of the candidate.`]
      : []),
  ];
}
