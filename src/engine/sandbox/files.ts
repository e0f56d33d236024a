// What a closed sandbox may read: the system, the toolchains, git, the user's settings, and what the owner allows.

import { accessSync, constants } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { entryAt, isInside, listFolder, outermost, realPathIfAllowed, writeOnce } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import type { Env } from '../../base/programs.js';
import { remembering } from '../../base/remember.js';
import type { Sandbox } from '../../system/sandbox/sandbox.js';
import type { StepContext } from '../context.js';
import type { SettingsFile } from './package-settings.js';
import { toolchainPaths } from './toolchains.js';
import { userFolders } from './user-folders.js';

const SYSTEM =
  process.platform === 'darwin'
    ? ['/usr', '/bin', '/sbin', '/opt', '/System/Library', '/Library/Developer', '/Library/Java', '/Library/Frameworks']
    : ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt', '/sys', '/snap'];
/** Some of these are links out of the folders above. */
const ALSO_SYSTEM = [
  ...['/nix/store', '/gnu/store', '/run/current-system', '/Applications/Xcode.app'],
  ...['/etc/resolv.conf', '/var/lib/ca-certificates', '/var/cache/fontconfig'],
];
/** Root can read these. */
const SYSTEM_SECRETS = [
  ...['shadow', 'shadow-', 'gshadow', 'gshadow-', 'ssl/private', 'pki/tls/private', 'apt/auth.conf', 'apt/auth.conf.d'],
  ...['ssh/ssh_host_rsa_key', 'ssh/ssh_host_ecdsa_key', 'ssh/ssh_host_ed25519_key', 'codex', 'claude-code'],
].map((path) => join('/etc', path));
const CREDENTIALS_IN_HOME = ['.ssh', '.gnupg', '.aws', '.azure', '.kube', '.docker/config.json', 'Library/Keychains'];
const CREDENTIAL_FILE = /^(?:\.env(?:\..+)?|\.netrc|\.?credentials(?:\.\w+)?|auth\.(?:json|toml)|\.condarc|\.pypirc)$/;

const toolchains = remembering<string[]>(5000);

export interface Readable extends Pick<Sandbox, 'reads' | 'links' | 'hidden' | 'replaced'> {
  /** For each of the user's paths, what stands for it in the sandbox. */
  targets: Record<string, string>;
}

export interface Wanted {
  /** What Improve hands it, and what the owner allows. */
  given: string[];
  /** Folders of the user's that it gets without the credentials at their top. */
  borrowed: string[];
  settings: SettingsFile[];
  writes: string[];
}

export async function readableFiles(context: StepContext, env: Env, wanted: Wanted): Promise<Readable> {
  const { wholly, asAWhole } = privatePaths(context, env);
  const isPrivate = (path: string): boolean =>
    wholly.some((folder) => isInside(folder, path)) || [...wholly, ...asAWhole].some((inner) => isInside(path, inner));
  const tools = await toolchains([env, wholly], async () => {
    // Most of the links on PATH lead from one of the system's folders to another.
    const found = Object.entries(realPaths(toolchainPaths(env, isPrivate)));
    return found.filter((pair) => !pair.every(isOfTheSystem)).map(([path]) => path);
  });
  const settings = wanted.settings.map(({ path }) => path);
  const copies = copiesOf(context, wanted.settings);
  const ofTheUser = realPaths([...tools, ...wanted.borrowed, ...wanted.given, ...settings]);
  const all = { ...realPaths([...SYSTEM, ...ALSO_SYSTEM, ...Object.values(copies)]), ...ofTheUser };

  const replaced = Object.fromEntries(Object.entries(copies).map(([path, copy]) => [String(all[path]), copy]));
  const open = Object.values(all).filter((path) => !replaced[path]);
  const reads = outermost(open);
  const credentials = outermost(Object.values(realPaths([...tools, ...wanted.borrowed]))).flatMap(credentialsAtTop);
  // A sandbox of Codex's runs a helper from there.
  const spared = [...open, ...wanted.writes, ...Object.keys(replaced), ...Object.values(realPaths([codexTmp(env)]))];
  const hidden = [...wholly, ...asAWhole, ...credentials, ...Object.values(realPaths(SYSTEM_SECRETS)).filter(canRead)]
    .filter((path) => reads.some((folder) => isInside(folder, path)))
    .flatMap((path) => allBut(spared, path));
  // A link in a folder that it has is there already.
  const links = outermost([...Object.keys(all), ...reads, ...wanted.writes]).filter(
    (path) => (all[path] ?? path) !== path,
  );
  return {
    reads,
    links: Object.fromEntries(links.map((path) => [path, String(all[path])])),
    hidden: outermost(hidden),
    replaced,
    targets: { ...ofTheUser, ...copies },
  };
}

export function allowedPaths(paths: string[], env: Env): string[] {
  return paths.map((path) => resolve(path.replace(/^~/, () => userFolders(env).home)));
}

/** No toolchain lies in the first. One may lie in the second, which only must not be opened whole. */
function privatePaths({ home, repository, record }: StepContext, env: Env): { wholly: string[]; asAWhole: string[] } {
  const user = userFolders(env);
  const real = (paths: string[]): string[] => Object.values(realPaths(paths));
  // A home folder may be a repository, and every tool is below it.
  const checkouts = [repository.root, dirname(repository.commonDir)].filter(
    (folder) => entryAt(join(folder, '.git')) && !real([user.home]).some((path) => isInside(folder, path)),
  );
  const agents = [dirname(codexTmp(env)), env.CLAUDE_CONFIG_DIR || join(user.home, '.claude')];
  return {
    wholly: real([
      ...[home.root, resolve(home.root, record.checkouts(repository.root)), repository.commonDir, ...checkouts],
      ...CREDENTIALS_IN_HOME.map((path) => join(user.home, path)),
    ]),
    asAWhole: real([user.home, user.config, user.data, user.cache, ...agents]),
  };
}

function isOfTheSystem(path: string): boolean {
  return /^\/(usr\/(?!local\/)|etc\/|s?bin\/|lib\w*\/)/.test(path);
}

function codexTmp(env: Env): string {
  return join(env.CODEX_HOME || join(userFolders(env).home, '.codex'), 'tmp');
}

/** The paths that exist, each with its real path. */
function realPaths(paths: string[]): Record<string, string> {
  return Object.fromEntries(paths.map((path) => [resolve(path), realPathIfAllowed(path)]).filter(([, real]) => real));
}

/** What covers `path` but for the spared ones in it. No sandbox of Codex's can open a folder inside a hidden one. */
function allBut(spared: string[], path: string): string[] {
  if (spared.includes(path) || entryAt(path)?.isSymbolicLink()) return [];
  const inside = spared.filter((one) => isInside(path, one));
  return inside.length ? listFolder(path).flatMap((name) => allBut(inside, join(path, name))) : [path];
}

function credentialsAtTop(folder: string): string[] {
  const names = canRead(folder) ? listFolder(folder).filter((name) => CREDENTIAL_FILE.test(name)) : [];
  const files = [...names, '.git/config'].map((name) => join(folder, name));
  return files.filter((path) => canRead(path) && entryAt(path)?.isFile());
}

function copiesOf({ record }: StepContext, settings: SettingsFile[]): Record<string, string> {
  const copies = settings
    .filter(({ text, clean }) => text !== clean)
    .map(({ path, clean }) => {
      const copy = record.cache('settings', sha256(clean).slice(0, 16));
      if (!entryAt(copy)) writeOnce(copy, clean);
      return [resolve(path), copy];
    });
  return Object.fromEntries(copies);
}

function canRead(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
