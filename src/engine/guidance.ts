// The repository's instructions for agents, as the user's own commit has them and no executor has touched them.

import { posix } from 'node:path';
import { remembering } from '../base/remember.js';
import { head, listOf } from '../base/text/plain.js';
import { foldersAbove } from '../plan/paths.js';
import { agentFor } from '../system/agents/index.js';
import { CommitFiles } from '../system/git/commit-files.js';
import type { StepContext } from './context.js';
import { ownCommitOf } from './own-commit.js';
import { quote } from './prompts.js';

const MAX_FILE_CHARACTERS = 32_768;
const MAX_CHARACTERS = 65_536;
const MAX_IMPORT_DEPTH = 5;
const FOR_REVIEWERS = ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md', 'REVIEW.md'];

const commits = remembering<CommitFiles>(60_000);

export interface Guidance {
  /** Empty if there is none. */
  text: string;
  /** The files that did not fit, or not whole. */
  cut: string[];
}

/** That of the root, for the agents that are in use. */
export async function guidance(context: StepContext): Promise<string> {
  const { lanes, critic } = context.spec.settings;
  const names = [...new Set([{}, critic, ...Object.values(lanes)].map((model) => agentFor(model).guidanceFile))];
  const { text } = await gather(await ownFiles(context), names);
  return text || `The repository has no ${names.join(' or ')} at its root.`;
}

/** That of every folder above these paths, outermost first. */
export async function reviewGuidance(context: StepContext, changed: string[]): Promise<Guidance> {
  const files = await ownFiles(context);
  const known = await files.paths();
  const folders = [...new Set(['', ...changed.flatMap(foldersAbove)])].sort((a, b) => a.length - b.length);
  const paths = folders.flatMap((folder) => FOR_REVIEWERS.map((name) => folder + name));
  return gather(
    files,
    paths.filter((path) => known.has(path)),
  );
}

async function ownFiles(context: StepContext): Promise<CommitFiles> {
  const { repository } = context;
  const commit = await ownCommitOf(context);
  return commits(
    [repository.commonDir, commit],
    async () => new CommitFiles({ ...repository, signal: undefined }, commit),
  );
}

async function gather(files: CommitFiles, paths: string[]): Promise<Guidance> {
  const quoted: string[] = [];
  const cut: string[] = [];
  // One file is often a link to another, or imports it.
  const seen = new Set<string>();
  let room = MAX_CHARACTERS;
  const add = async (path: string, depth: number): Promise<void> => {
    const text = await files.read(path);
    if (!text?.trim() || seen.has(text)) return;
    seen.add(text);
    const share = Math.min(room, MAX_FILE_CHARACTERS);
    if (text.length > share) cut.push(path);
    if (share > 0) quoted.push(`From ${JSON.stringify(path)}:\n${quote('guidance', head(text, share))}`);
    room -= Math.min(share, text.length);
    const mayImport = depth > 0 ? depth < MAX_IMPORT_DEPTH : posix.basename(path) === 'CLAUDE.md';
    for (const imported of mayImport ? importsOf(path, text) : []) await add(imported, depth + 1);
  };
  for (const path of paths) await add(path, 0);
  const rest = cut.length
    ? [`These did not fit here whole, so read them with \`git show HEAD:path\`: ${listOf(cut, 50)}.`]
    : [];
  return { text: [...quoted, ...rest].join('\n\n'), cut };
}

/** Claude Code's `@path`, outside code and within the repository. */
function importsOf(path: string, text: string): string[] {
  const prose = text.replace(/```.*?```|`[^`\n]*`/gs, '');
  return Array.from(prose.matchAll(/(?<!\S)@(?![~/])(\S*[\w/])/g), ([, name = '']) =>
    posix.join(posix.dirname(path), name),
  )
    .filter((imported) => !imported.startsWith('../'))
    .slice(0, 50);
}
