// No hook runs, so nothing here enforces a repository's rules for commit messages. Its CI may.

import type { CommitFiles } from '../../system/git/commit-files.js';

const SETTINGS = /^(?:\.commitlintrc(?:\.\w+)?|commitlint\.config\.\w+)$/;
const CONVENTIONAL = /^[a-z]+(?:\([^)]+\))?!?: [^\sA-Z].*[^.]$/;
const LONGEST_LINE = 100;

/** By commitlint's usual rules, since its settings are a program, which is not run. Null if all is well. */
export async function commitRulesWarning(files: CommitFiles, plan: string, message: string): Promise<string | null> {
  const hasRules =
    [...(await files.paths())].some((path) => SETTINGS.test(path)) ||
    /"commitlint"\s*:\s*\{/.test((await files.read('package.json')) ?? '');
  if (!hasRules) return null;
  const lines = message.split('\n');
  const faults = [
    !CONVENTIONAL.test(lines[0] ?? '') && 'its subject is not of the form "type: what changed"',
    lines.some(({ length }) => length > LONGEST_LINE) && `it has a line of over ${LONGEST_LINE} characters`,
  ].filter(Boolean);
  const fix = 'To choose a message yourself, use --hold and "approve --message".';
  return faults.length
    ? `The repository uses commitlint, which may refuse the commit of plan ${plan}: ${faults.join(', and ')}. ${fix}`
    : null;
}
