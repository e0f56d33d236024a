// What a gate's failure on the base says about the gate itself. When in doubt, a gate is workable.

import { posix } from 'node:path';
import { foldersAbove } from '../paths.js';
import { mayCreate } from '../scope.js';
import type { Gate, Plan } from '../types.js';
import { isLook } from './commands.js';
import { callsByFolder } from './gate.js';
import { missingManifest } from './manifests.js';

/** What a failed gate's own tools complained of. A project's programs do not count: a change may teach them anything. */
export interface Complaints {
  /** Bad usage, in the tool's words. */
  usage: string | null;
  /** Folders that a tool did not find, from the root, each with its words. */
  missing: { folder: string; complaint: string }[];
  /** A write outside the checkout, with the repository's files that name that path or stand in the error. */
  readOnly?: { complaint: string; writers: string[] };
}

const NOT_FOUND =
  /(?:cannot (?:access|open|read) |can't (?:open|read) |IO error for operation on )?['‘"]?([^'‘’"]+?)['’"]?(?: for reading)?: No such file or directory/;
const BAD_USAGE =
  /Is a directory|unrecognized (?:option|flag|file type)|(?:unknown|invalid|illegal) (?:option|predicate|range)|(?:regex parse|syntax) error|Unmatched|Invalid (?:preceding )?regular|requires an argument|unexpected EOF/i;

const BAD_OPTION = /^bad option: (\S+)/;
const READ_ONLY = /read-only file system|EROFS/i;

/** What the checkout that the gate ran in holds. */
export interface BaseCheckout {
  has: (path: string) => boolean;
  /** Whether git has this folder. What setup or a build puts in another depends on the change. */
  tracks: (folder: string) => boolean;
}

export function complaintsOf(gate: Gate, stderr: string, checkout: BaseCheckout): Complaints {
  const calls = callsByFolder(gate);
  const found: Complaints = { usage: null, missing: [] };
  // A program of the project's may start the same tools, on files that a change can fix.
  const isOwn = (tool: string, words: string): boolean =>
    tool === 'bash'
      ? /^(?:-c: |line 1: cd: )/.test(words)
      : calls.some((call) => call.program === tool && isLook(call));
  for (const line of stderr.split('\n', 200)) {
    // Before version 14, ripgrep does not begin a complaint with its name.
    const signed = /^(?!rg: ).*\(os error 2\)$/.test(line) ? `rg: ${line}` : line;
    const [, tool = '', words = ''] = /^(?:\S*\/)?([\w.-]+): (.{1,500})/.exec(signed) ?? [];
    const option = BAD_OPTION.exec(words)?.[1];
    if (option && calls.some(({ program, args }) => program === tool && args.includes(option))) found.usage ??= line;
    if (!isOwn(tool, words)) continue;
    const named = NOT_FOUND.exec(words.replace(/^line 1: cd: /, '').replace(/^.*: (?=IO error)/, ''))?.[1];
    const call = calls.find(({ args }) => args.includes(String(named)));
    // A colon begins one of git's pathspecs, which no other tool knows.
    if (named?.startsWith(':') || (!named && BAD_USAGE.test(words))) found.usage ??= line;
    const folder = named && call && !found.usage && firstMissingFolder(posix.join(call.folder, named), checkout);
    if (folder) found.missing.push({ folder, complaint: line });
  }
  return found;
}

/** The first complaint of a path outside `root` that cannot be written. */
export function readOnlyPathIn(output: string, root: string): { complaint: string; path: string } | undefined {
  for (const complaint of output.split('\n').filter((line) => READ_ONLY.test(line))) {
    // The first path of a line may be the program's own.
    const path = complaint.match(/(?<![\w.:/~-])\/[^\s'"`‘’:,;()<>]+/g)?.at(-1);
    if (path && !path.startsWith(`${root}/`)) return { complaint: complaint.trim().slice(0, 300), path };
  }
  return undefined;
}

/** Why no change within the plan's scope could make this gate pass, or null if one might. `files` are the base's. */
export function whyUnworkable(
  gate: Gate,
  { usage, missing, readOnly }: Complaints,
  plan: Plan,
  files: ReadonlySet<string>,
): string | null {
  if (usage) return usage;
  if (readOnly && plan.scope.in.length && !readOnly.writers.some((path) => mayCreate(plan, path)))
    return readOnly.complaint;
  const lost = missing.find(({ folder }) => !mayCreate(plan, folder));
  if (lost) return lost.complaint;
  const manifest = missingManifest(gate, plan, files);
  return manifest && `there is no ${manifest}`;
}

/** Null for a lone file in a folder that is there: the scope may have forgotten it, and the executor may declare it. */
function firstMissingFolder(path: string, { has, tracks }: BaseCheckout): string | null {
  const folders = foldersAbove(/\w\.\w+$|\/$/.test(path) ? path : `${path}/`);
  const depth = folders.findIndex(has);
  return depth > 0 && tracks(String(folders[depth])) ? String(folders[depth - 1]) : null;
}
