import { join } from 'node:path';
import { entryAt, writeAtomically } from '../base/files.js';
import { listOf } from '../base/text/plain.js';
import { foldersAbove } from '../plan/paths.js';
import type { Sandbox } from '../system/agents/confinement.js';
import { capture, isNotFromSetup, untrackedPaths } from '../system/git/candidate.js';
import { changedPaths } from '../system/git/diff.js';
import { resetTo, saveNotes, type Worktree } from '../system/git/worktree.js';
import { type CacheOwner, installWithCache } from './caches.js';
import { type CommandResult, describeCommand, runCommand, shell } from './command.js';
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
  /** Whose cache the sandbox has, if that is to start from the shared one. */
  freshCacheOf?: CacheOwner;
}

/** Runs the declared setup. A `failure` names the command that failed, with its output. */
export async function setUp(
  context: StepContext,
  { key, commands, checkout, sandbox, tree, freshCacheOf: owner }: Setup,
): Promise<{ failure: string | null; warnings: string[] }> {
  if (!commands.length) return { failure: null, warnings: [] };
  const run = async (): Promise<string | null> => {
    for (const [index, command] of commands.entries()) {
      const result = await runSetupCommand(context, `${key}-${index + 1}`, command, sandbox);
      if (result.exitCode !== 0) return describeCommand(context, `The setup command \`${command}\``, result);
    }
    return null;
  };
  const job = context.record.job(`${key}-1`);
  const failure = await (owner ? installWithCache(context, { owner, job, commands, tree, run }) : run());
  return { failure, warnings: await undoSideEffects(checkout, tree, 'Setup') };
}

/** A `prepare` script may run `git config`, and git's folder is read-only. It is then run again, with a copy to write. */
async function runSetupCommand(
  context: StepContext,
  key: string,
  line: string,
  sandbox: Sandbox,
): Promise<CommandResult> {
  const command = { key, label: `setup: ${line}`, sandbox, argv: shell(line), isHeavy: true };
  const note = context.record.path('setup-writes-git-config');
  if (!entryAt(note)) {
    const result = await runCommand(context, command);
    if (result.exitCode === 0 || !/could not lock config file/.test(result.stdout + result.stderr)) return result;
    writeAtomically(note, '');
  }
  const withCopy = 'copy=$(mktemp) && cp "$0" "$copy" && trap \'rm -f "$copy"\' EXIT && GIT_CONFIG=$copy "$@"';
  const argv = ['/bin/sh', '-c', withCopy, join(context.repository.commonDir, 'config'), ...command.argv];
  return runCommand(context, { ...command, key: `${key}-own-config`, argv });
}

/** Puts tracked files back, and sets new untracked ones aside, so that no candidate holds what no executor wrote. */
export async function undoSideEffects(checkout: Worktree, tree: string, culprit: string): Promise<string[]> {
  const unknown = async (...options: string[]): Promise<string[]> =>
    (await untrackedPaths(checkout, ...options)).filter(isNotFromSetup(checkout));
  const files = await unknown();
  const counts = new Map<string, number>();
  for (const folder of files.flatMap(foldersAbove)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const isBulky = (folder: string): boolean => (counts.get(folder) ?? 0) > MAX_LEFTOVERS_A_FOLDER;
  const left = files.length ? await unknown('--directory', '--no-empty-directory') : [];
  saveNotes(checkout, {
    neverCaptured: [...checkout.notes.neverCaptured, ...left.filter((path) => path.endsWith('/') && isBulky(path))],
  });
  const times = files
    .filter(isNotFromSetup(checkout))
    .map((path) => [path, entryAt(join(checkout.root, path))?.mtimeMs ?? 0]);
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
