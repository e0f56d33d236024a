// Other tools' plans on disk: a folder with `tasks.md` and its documents, or one file.

import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { entryAt, listFolder, readSlice } from '../../base/files.js';
import { decodeText } from '../../base/text/decode.js';
import { gsdNumberOf } from '../../plan/formats/names.js';
import { planIdOf } from '../../plan/ids.js';
import type { PlanDocument } from '../../plan/types.js';

export const MAX_DOCUMENTS = 200;
export const MAX_DOCUMENT_BYTES = 512 * 1024;
const MAX_ENTRIES = 5000;
/** Checklists are about the documents, and not about the work. */
const PASSED_OVER = /^(?:checklists(?:\/|$)|tasks\.md$)|(?:^|\/)(?:\.|node_modules(?:\/|$))/i;
const DOCUMENTS_BEFORE_TASKS = /^(?:proposal|spec|requirements)\.md$/i;

/** Where the tools keep them, from a repository's root. */
export const TOOLS_FOLDERS = [
  'openspec/changes',
  '.kiro/specs',
  'specs',
  'docs/superpowers/plans',
  '.planning/phases',
  'docs/plans',
];

/** The list that makes this folder a plan. A repository's root is never one. */
export function taskListIn(folder: string): string | null {
  const name = isFolder(folder) && listFolder(folder).find((entry) => entry.toLowerCase() === 'tasks.md');
  return name && !existsSync(join(folder, '.git')) ? join(folder, name) : null;
}

/** Also one whose tasks are not written yet. */
export function isPlanFolder(folder: string): boolean {
  if (!isFolder(folder) || existsSync(join(folder, '.git'))) return false;
  return !!taskListIn(folder) || (hasToolsDocument(folder) && !listFolder(folder).some(planIdOf));
}

export function hasToolsDocument(folder: string): boolean {
  return listFolder(folder).some((name) => DOCUMENTS_BEFORE_TASKS.test(name));
}

/** What may be other tools' plans in a folder of plans. Only its text tells whether a `loose` file is one. */
export function toolsPlansIn(folder: string): { sure: string[]; loose: string[] } {
  const gsdPlansIn = (phase: string): string[] =>
    listFolder(phase)
      .filter(gsdNumberOf)
      .sort()
      .map((name) => join(phase, name));
  const names = listFolder(folder).sort();
  const below = names.map((name) => join(folder, name)).filter((path) => entryAt(path)?.isDirectory());
  return {
    sure: [...gsdPlansIn(folder), ...below.flatMap((path) => taskListIn(path) ?? gsdPlansIn(path))],
    loose: names
      .filter(
        (name) => /\.md$/i.test(name) && !/^(?:readme|tasks)\./i.test(name) && !planIdOf(name) && !gsdNumberOf(name),
      )
      .map((name) => join(folder, name))
      .filter((path) => entryAt(path)?.isFile()),
  };
}

/** For a path from the plan's folder. */
export function isDocument(inside: string): boolean {
  return /\.md$/i.test(inside) && !PASSED_OVER.test(inside);
}

/** Links are not followed, since agents are sent what is read here. `name` is the folder as a plan's path has it. */
export function documentsIn(folder: string, name: string): PlanDocument[] {
  const tooLarge = (what: string): Refusal =>
    new Refusal(
      'bad_plan',
      `${name} has ${what}, the limit for a plan's folder. Move what the work does not need out of it.`,
    );
  const documents: PlanDocument[] = [];
  const pending = listFolder(folder);
  let bytesLeft = MAX_DOCUMENT_BYTES;
  for (const inside of pending) {
    if (pending.length > MAX_ENTRIES) throw tooLarge('over 5,000 files');
    const entry = PASSED_OVER.test(inside) ? null : entryAt(join(folder, inside));
    if (entry?.isDirectory())
      pending.push(
        ...listFolder(join(folder, inside))
          .map((below) => join(inside, below))
          .slice(0, MAX_ENTRIES + 1),
      );
    if (!entry?.isFile() || !isDocument(inside)) continue;
    bytesLeft -= entry.size;
    if (bytesLeft < 0) throw tooLarge('over 512 KiB of documents');
    if (documents.length === MAX_DOCUMENTS) throw tooLarge(`over ${MAX_DOCUMENTS} documents`);
    const path = join(name, inside);
    documents.push({ path, text: decodeText(readSlice(join(folder, inside), 0, entry.size), path) });
  }
  return documents.sort((a, b) => (a.path < b.path ? -1 : 1));
}

function isFolder(path: string): boolean {
  return !!statSync(path, { throwIfNoEntry: false })?.isDirectory();
}
