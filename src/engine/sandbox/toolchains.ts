// Where the user's tools are: what PATH and the usual variables name, and what their links and shims need.

import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { linkTarget, realPathIfAllowed } from '../../base/files.js';
import { type Env, nodeProgram, searchPath } from '../../base/programs.js';
import { userFolders } from './user-folders.js';

/** Of a folder that holds more than tools, such as ~/.local, only these are opened. */
const PARTS = ['bin', 'sbin', 'lib', 'lib32', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];
const NAMES_A_TOOLCHAIN =
  /^(?:(?:JAVA|JDK|M2|MAVEN|GRADLE|GRAALVM|ANDROID|ANDROID_NDK|CUDA|GEM|RUSTUP|VOLTA)_HOME|(?:ANDROID_SDK|DOTNET|FLUTTER)_ROOT|GOROOT|VIRTUAL_ENV|CONDA_PREFIX|(?:NODE|GEM|PKG_CONFIG|(?:DY)?LD_LIBRARY|PLAYWRIGHT_BROWSERS)_PATH|CYPRESS_CACHE_FOLDER|PUPPETEER_CACHE_DIR|PIP_FIND_LINKS)$/;
const NAMES_CERTIFICATES = /SSL_CERT_(?:FILE|DIR)$|CA_?(?:CERTS|BUNDLE|INFO|FILE|PATH)$|^PIP_CERT$/i;

/** `isPrivate` says whether a folder holds, or is part of, what no rule may open. */
export function toolchainPaths(env: Env, isPrivate: (path: string) => boolean): string[] {
  const home = realPathIfAllowed(userFolders(env).home);
  const found = new Set<string>();
  const programFolders = new Set([...searchPath(env), dirname(nodeProgram())]);
  const open = (path: string): boolean => {
    const real = realPathIfAllowed(path);
    return !!real && !isPrivate(real) && !!found.add(path);
  };

  function openInstallation(programs: string): void {
    const above = dirname(programs);
    if (basename(programs) === 'shims') open(above);
    if (basename(programs) === '.bin') open(outermostPackages(programs) ?? programs);
    if (!/^s?bin$/.test(basename(programs))) return;
    const has = (name: string): boolean => existsSync(join(above, name));
    // A hidden folder of the home may hold a sign-in, and a repository the user's other work.
    const isMixed = (realPathIfAllowed(dirname(above)) === home && basename(above).startsWith('.')) || has('.git');
    if (!isMixed && ['lib', 'libexec'].some(has) && open(above)) return;
    // The home folder's own "lib" is nobody's installation.
    if (realPathIfAllowed(above) !== home) for (const part of PARTS) open(join(above, part));
  }

  function follow(link: string): void {
    // Each step counts, since one may lead through a folder such as "current".
    for (let [path, steps] = [link, 0]; linkTarget(path) && steps < 40; steps++) {
      path = resolve(realPathIfAllowed(dirname(path)) ?? dirname(path), String(linkTarget(path)));
      const packages = outermostPackages(path);
      if (packages) open(packages);
      else if (/^s?bin$/.test(basename(dirname(path)))) programFolders.add(dirname(path));
      else open(path);
    }
  }

  // The set grows as links are followed.
  for (const folder of programFolders) {
    if (!open(folder)) continue;
    for (const path of new Set([folder, String(realPathIfAllowed(folder))])) openInstallation(path);
    for (const link of linksIn(folder)) follow(link);
  }
  for (const path of [...namedByVariables(env), ...usualPlaces(env)]) open(path);
  return [...found];
}

function namedByVariables(env: Env): string[] {
  return Object.entries(env)
    .filter(([name]) => NAMES_A_TOOLCHAIN.test(name) || NAMES_CERTIFICATES.test(name))
    .flatMap(([, value = '']) => value.split(delimiter))
    .filter((path) => isAbsolute(path));
}

/** What a program on PATH looks for, and no link leads to. */
function usualPlaces(env: Env): string[] {
  const { home, data, cache } = userFolders(env);
  const inHome = ['.rustup', '.volta', '.m2/repository', '.cache/puppeteer', '.gem/ruby'];
  const versionFiles = ['.tool-versions', '.nvmrc', '.node-version', '.python-version', '.ruby-version'];
  return [
    ...[...inHome, ...versionFiles].map((path) => join(home, path)),
    ...['uv/python', 'mise/installs', 'gem/ruby'].map((path) => join(data, path)),
    ...['ms-playwright', 'Cypress'].flatMap((name) => [join(cache, name), join(home, 'Library/Caches', name)]),
    ...(env.UV_PYTHON_INSTALL_DIR ? [env.UV_PYTHON_INSTALL_DIR] : []),
  ];
}

function outermostPackages(path: string): string | undefined {
  return /^.*?\/node_modules(?=\/)/.exec(path)?.[0];
}

function linksIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    // PATH may name a file, or a folder that this user cannot list.
    return [];
  }
}
