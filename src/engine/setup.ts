import { join } from 'node:path';
import { entryAt } from '../base/files.js';
import { listOf } from '../base/text/plain.js';
import type { Sandbox } from '../system/agents/confinement.js';
import { capture, untrackedPaths, withoutSetupFiles } from '../system/git/candidate.js';
import { changedPaths } from '../system/git/diff.js';
import { resetTo, saveNotes, type Worktree } from '../system/git/worktree.js';
import { describeCommand, runCommand, shell } from './command.js';
import type { StepContext } from './context.js';

/** A folder with more is taken for an unignored `.venv` or the like, where tools go on writing. */
const MAX_LEFTOVERS_A_FOLDER = 100;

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
    failure = describeCommand(context, `The setup command \`${command}\``, result);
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
