// The hosts that sandboxed code reaches with no setting: the public registries, and those that the user's own name.

import type { Env } from '../../base/programs.js';
import { remembering } from '../../base/remember.js';
import { type GitPlace, gitOrNull, objectId } from '../../system/git/git.js';
import type { SettingsFile } from './package-settings.js';

const PUBLIC_REGISTRIES = {
  node: 'registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io npm.jsr.io binaries.prisma.sh',
  fonts: 'fonts.googleapis.com fonts.gstatic.com',
  python: 'pypi.org files.pythonhosted.org releases.astral.sh download.pytorch.org',
  rust: 'index.crates.io static.crates.io static.rust-lang.org',
  go: 'proxy.golang.org sum.golang.org storage.googleapis.com',
  maven: 'repo.maven.apache.org repo1.maven.org maven.google.com dl.google.com',
  gradle: 'plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org',
  others: 'rubygems.org index.rubygems.org api.nuget.org repo.packagist.org pub.dev repo.hex.pm builds.hex.pm',
  cocoapods: 'cdn.cocoapods.org',
  // These only serve downloads.
  github:
    'codeload.github.com raw.githubusercontent.com objects.githubusercontent.com release-assets.githubusercontent.com',
};
/** Anyone's token uploads a repository to these. */
const CODE_HOST =
  /^(?:(?:www|api|gist|uploads)\.)?(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|gitee\.com)$/;
const NAMES_A_REGISTRY = /REGISTRY(?:_SERVER)?$|INDEX(?:_URL)?$|^GOPROXY$/i;
const REGISTRY_VARIABLE = /^(?:npm_config|yarn|pnpm|bun|corepack|pip|uv|poetry|cargo|go)/i;
const PROJECT_FILES = [
  ...['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', '*.lock', 'requirements*.txt'],
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.cargo/config.toml'],
];
/** A lockfile also names home pages and whom to fund, under other keys. */
const SOURCE_KEY = '(resolved"?:?|resolution:|tarball:|[Rr]egistry(Server:)?|remote:|index-url|(index|source|url) =)';

const inCommits = remembering<string[]>(600_000);

export async function registryHosts(
  repository: GitPlace,
  commit: string,
  settings: SettingsFile[],
  env: Env,
): Promise<string[]> {
  const lines = settings.flatMap(({ clean }) => clean.split('\n'));
  const named = [
    ...lines.filter((line) => !/xmlns|schemaLocation|\.xsd|author/i.test(line)),
    ...Object.entries(env).flatMap(([name, value]) => (isRegistryVariable(name) && value) || []),
    ...(commit ? await sourcesIn(repository, commit) : []),
  ];
  const listed = Object.values(PUBLIC_REGISTRIES).flatMap((hosts) => hosts.split(' '));
  return [...new Set([...listed.map((host) => `${host}:443`), ...named.flatMap(hostsIn)])];
}

export function isRegistryVariable(name: string): boolean {
  return REGISTRY_VARIABLE.test(name) && NAMES_A_REGISTRY.test(name);
}

function sourcesIn({ signal: _, ...place }: GitPlace, commit: string): Promise<string[]> {
  return inCommits([place.gitDir, commit], async () => {
    const pattern = `${SOURCE_KEY}[ ="'{]*[^ "']*https?://[^/ "',}]+(/[^ "']*\\.git)?`;
    const files = PROJECT_FILES.map((name) => `:(glob)**/${name}`);
    const found = await gitOrNull(place, ['grep', '-hoIE', '-e', pattern, objectId(commit), '--', ...files]);
    // A repository's host takes uploads.
    return [...new Set(found?.split('\n'))].filter((line) => !/git\+|\.git$/.test(line));
  });
}

function hostsIn(text: string): string[] {
  return (text.match(/https?:\/\/[^\s/"'<>,|]+/g) ?? []).flatMap((address) => {
    const url = URL.canParse(address) ? new URL(address) : null;
    if (!url || !/^[\w.:[\]-]+$/.test(url.hostname) || CODE_HOST.test(url.hostname)) return [];
    // A registry that is named with "http:" often sends its callers on to "https:".
    return (url.port ? [url.port] : url.protocol === 'http:' ? [80, 443] : [443]).map(
      (port) => `${url.hostname}:${port}`,
    );
  });
}
