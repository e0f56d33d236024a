import { delimiter } from 'node:path';
import { realPathIfAllowed } from './files.js';
import { type Env, searchPath } from './programs.js';
import { isSecret } from './secret-variables.js';

const TEMPORAL = /^TEMPORAL_/;

/** Set by git for a hook, these would point every git command of a run at the caller's own checkout. */
const GIT_LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)$/;

/** The caller's environment as a run may use it in other folders. */
export function portableEnvironment(env: Env): Env {
  const kept = Object.entries(env).filter(([name, value]) => value !== undefined && !GIT_LOCATION.test(name));
  // A version manager's link may be gone after a reboot, and what it leads to after an upgrade. So both are kept.
  const folders = searchPath(env).flatMap((folder) => [realPathIfAllowed(folder) ?? folder, folder]);
  return { ...Object.fromEntries(kept), PATH: [...new Set(folders)].join(delimiter) };
}

/** The variables that sandboxed commands must not see. */
export function withheldNames(env: Env, passEnv: string[]): string[] {
  return Object.keys(env).filter(
    (name) => (TEMPORAL.test(name) || isSecret(name, env[name])) && !passEnv.includes(name),
  );
}

/** For a host, with or without its port. */
export function isLoopback(address: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/i.test(address);
}

/** Variables that keep a program's requests to this machine from going to the user's proxy. */
export function loopbackWithoutProxy(env: Env): Record<string, string> {
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) return {};
  const own = env.no_proxy ?? env.NO_PROXY;
  const hosts = own === '*' ? own : [own, 'localhost,127.0.0.1,::1'].filter(Boolean).join();
  return { no_proxy: hosts, NO_PROXY: hosts };
}

/** Words that change the environment of the command which follows them. */
export function envWords(set: Record<string, string>, unset: string[] = []): string[] {
  const words = [
    ...unset.flatMap((name) => ['-u', name]),
    ...Object.entries(set).map(([name, value]) => `${name}=${value}`),
  ];
  // `env` would take a program whose path has "=" for one more variable.
  return words.length ? ['env', ...words, '/bin/sh', '-c', 'exec "$@"', 'sh'] : [];
}

export function isTurnedOff(value = ''): boolean {
  return /^(0|off|false|no)$/i.test(value);
}

export function without(env: Env, names: string[]): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}

/** These differ from one shell to the next, and tell a gate nothing. */
const OF_THE_TERMINAL =
  /^(?:_|(?:OLD)?PWD|SHLVL|COLUMNS|LINES|WINDOWID|(?:I?TERM|TMUX|SSH|GPG|VSCODE|KITTY)\w*|\w*SESSION\w*)$/;

/** The variables that a command's result may depend on, in one order. */
export function lastingVariables(env: Env): [string, string | undefined][] {
  return Object.entries(env)
    .filter(([name]) => !OF_THE_TERMINAL.test(name))
    .sort();
}
