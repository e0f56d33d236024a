import { join } from 'node:path';
import { makeFolder } from '../../base/files.js';
import { fitPatch } from '../../base/text/patch.js';
import type { Diffstat } from '../../model/status/run.js';
import { looksGenerated } from '../../plan/generated-files.js';
import { fields, type GitPlace, git, gitFailure, gitStream, objectId, tryGit } from './git.js';

const MAX_KEPT_PATCH_BYTES = 16 * 1024 * 1024;

export interface FileChange {
  path: string;
  /** Null for a binary file. */
  insertions: number | null;
  deletions: number | null;
}

/** A rename counts as both of its paths, since each must be in scope. */
export async function changesBetween(place: GitPlace, from: string, to: string): Promise<FileChange[]> {
  const args = ['diff-tree', '-r', '-z', '--numstat', '--no-renames', objectId(from), objectId(to)];
  return fields(await withoutAttributes(place, (bare) => git(bare, args))).map((entry) => {
    const [insertions = '-', deletions = '-', ...path] = entry.split('\t');
    const count = (text: string): number | null => (text === '-' ? null : Number(text));
    return { path: path.join('\t'), insertions: count(insertions), deletions: count(deletions) };
  });
}

export async function changedPaths(place: GitPlace, from: string, to: string): Promise<string[]> {
  return fields(
    await git(place, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', objectId(from), objectId(to)]),
  );
}

/** The paths changed between each of these commits and `head`, in two git calls. An unknown commit has no entry. */
export async function changedSince(place: GitPlace, commits: string[], head: string): Promise<Map<string, string[]>> {
  const names = [...new Set(commits)].filter((name) => /^[0-9a-f]{4,64}$/i.test(name));
  if (!names.length) return new Map();
  const input = names.map((name) => `${name}^{commit}\n`).join('');
  const answers = (await git(place, ['cat-file', '--batch-check=%(objectname)'], { input })).split('\n');
  const known = answers.filter((answer) => !answer.includes(' '));
  const byId = await changedAgainst(place, new Map(known.map((id) => [id, head])));
  return new Map(
    names.flatMap((name, index) => {
      const changed = byId.get(String(answers[index]));
      return changed ? [[name, changed]] : [];
    }),
  );
}

/** The paths in which each commit differs from the one that it maps to, in one git call. */
async function changedAgainst(place: GitPlace, pairs: Map<string, string>): Promise<Map<string, string[]>> {
  const changed = new Map([...pairs.keys()].map((id) => [id, [] as string[]]));
  const input = [...pairs].map(([id, other]) => `${objectId(id)} ${objectId(other)}\n`).join('');
  const args = ['diff-tree', '--stdin', '-r', '-z', '--name-only', '--no-renames'];
  let paths: string[] = [];
  for (const field of fields(await git(place, args, { input }))) {
    const heading = changed.get(field);
    if (heading) paths = heading;
    else paths.push(field);
  }
  return changed;
}

export function diffstatOf(changes: FileChange[]): Diffstat {
  const sum = (key: 'insertions' | 'deletions'): number => changes.reduce((total, c) => total + (c[key] ?? 0), 0);
  return { files: changes.length, insertions: sum('insertions'), deletions: sum('deletions') };
}

/** The patch from one tree to another, in flat memory. */
export function patchBetween(place: GitPlace, from: string, to: string): AsyncGenerator<Buffer> {
  const args = ['diff-tree', '-p', '-M', '--no-ext-diff', '--no-textconv', objectId(from), objectId(to)];
  return withoutAttributes(place, (bare) => gitStream(bare, args));
}

/** As much of the patch as a record keeps. */
export async function keptPatch(place: GitPlace, from: string, to: string): Promise<{ bytes: Buffer; cut: boolean }> {
  const { noted, leftOut } = await fitPatch(patchBetween(place, from, to), MAX_KEPT_PATCH_BYTES, looksGenerated);
  return { bytes: noted, cut: leftOut.length > 0 };
}

/** With no files and no index, git finds no .gitattributes that could hide a diff or name a merge driver. */
export function withoutAttributes<T>(place: GitPlace, work: (place: GitPlace) => T): T {
  // Not in the temporary folder, where a sandbox could write one.
  const root = makeFolder(join(place.gitDir, 'improve-empty'));
  return work({ ...place, root, env: { ...place.env, GIT_INDEX_FILE: join(root, 'no-index') } });
}

/** The patch between two files that git need not track, under the name `path`. */
export async function patchOfFile(place: GitPlace, before: string, after: string, path: string): Promise<string> {
  const args = ['diff', '--no-index', '--no-color', '--no-ext-diff', '--no-textconv', '--text', '--', before, after];
  const { exitCode, stdout, stderr } = await withoutAttributes(place, (bare) => tryGit(bare, args));
  if (exitCode !== 0 && exitCode !== 1) throw await gitFailure(place, args, stderr);
  return stdout && `--- a/${path}\n+++ b/${path}\n${stdout.slice(stdout.indexOf('\n@@') + 1)}\n`;
}
