// Since 2.54, git also runs hooks that its configuration names, and `core.hooksPath` does not stop those.

import { join } from 'node:path';
import { entryAt } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import { remembering } from '../../base/remember.js';
import { singleQuoted } from '../../base/text/plain.js';
import { runForOutput } from '../process/output.js';

export interface ConfiguredHook {
  name: string;
  /** Empty if the user has turned it off. */
  events: string[];
}

interface Place {
  root: string;
  gitDir: string;
  env: Env;
}

/** Those that Improve's commands could set off. */
const EVENTS = [
  'commit-msg',
  'post-checkout',
  'post-commit',
  'post-index-change',
  'post-merge',
  'pre-auto-gc',
  'pre-commit',
  'pre-push',
  'prepare-commit-msg',
  'reference-transaction',
];
const CHOOSES_THE_CONFIGURATION = /^(HOME|XDG_CONFIG_HOME|PATH|GIT_CONFIG.*)$/;

const recent = remembering<ConfiguredHook[]>(5000);

/**
 * The environment in which git runs no configured hook. Git 2.54 turns them off only by name. Later ones also do by
 * event, which reaches the hooks that only a submodule or a new worktree sees.
 */
export async function withHooksOff(env: Env, place: Place, events = EVENTS): Promise<Env> {
  const names = (await configuredHooks(place)).map(({ name }) => name);
  // Not `-c`, which would split a name at an equals sign.
  const settings = [...names, ...events].map((name) => `${singleQuoted(`hook.${name}.enabled`)}='false'`);
  return withSettings(env, settings);
}

/** Adds quoted settings to the variable through which git hands its own `-c` down. */
export function withSettings(env: Env, settings: string[]): Env {
  return { ...env, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS, ...settings].filter(Boolean).join(' ') };
}

/** Every git command asks, so the answer is kept for a moment. No agent can change it. */
export function configuredHooks(place: Place): Promise<ConfiguredHook[]> {
  // The last is the shared configuration, if this is a linked worktree.
  const files = ['config', 'config.worktree', '../../config'].map((file) => join(place.gitDir, file));
  const variables = Object.entries(place.env).filter(([name]) => CHOOSES_THE_CONFIGURATION.test(name));
  const key = [place.gitDir, files.map((file) => entryAt(file)?.mtimeMs), variables];
  return recent(key, () => listHooks(place));
}

async function listHooks({ root, gitDir, env }: Place): Promise<ConfiguredHook[]> {
  const args = [`--git-dir=${gitDir}`, 'config', '-z', '--get-regexp', '^hook\\.'];
  // GIT_CONFIG redirects only `git config`, which would then list other hooks than git runs.
  const options = { cwd: root, env: { ...env, GIT_CONFIG: undefined, LC_ALL: 'C' } };
  const { exitCode, stdout, stderr } = await runForOutput('git', args, options);
  if (exitCode !== 0 && exitCode !== 1) throw new Error(stderr);

  const events = new Map<string, string[]>();
  const isOff = new Map<string, boolean>();
  for (const entry of stdout.split('\0')) {
    const [, name, key, value = 'true'] = /^hook\.([^\n]*)\.(event|enabled)(?:\n(.*))?$/s.exec(entry) ?? [];
    if (name === undefined) continue;
    if (key === 'enabled') isOff.set(name, /^(false|no|off|0|)$/i.test(value));
    // An empty event clears those before it.
    else events.set(name, value ? [...(events.get(name) ?? []), value] : []);
  }
  return [...events].map(([name, all]) => ({
    name,
    events: all.filter((event) => !isOff.get(name) && !isOff.get(event)),
  }));
}
