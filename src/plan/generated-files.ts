import { posix } from 'node:path';
import { anyOf } from './any-of.js';

/** Each manifest, with the files that a package manager rewrites when it changes. */
export const LOCKFILES: [manifest: RegExp, lockfile: RegExp][] = [
  [/^package\.json$/, /^(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?)$/],
  [/^pyproject\.toml$/, /^(?:uv|poetry|pdm|pixi)\.lock$/],
  [/^Pipfile$/, /^Pipfile\.lock$/],
  [/^Cargo\.toml$/, /^Cargo\.lock$/],
  [/^go\.mod$/, /^go(?:\.work)?\.sum$/],
  [/^Gemfile$|\.gemspec$/, /^Gemfile\.lock$/],
  [/^composer\.json$/, /^composer\.lock$/],
  [/^mix\.exs$/, /^mix\.lock$/],
  [/^pubspec\.yaml$/, /^pubspec\.lock$/],
  [/^Package\.swift$/, /^Package\.resolved$/],
  [/^Podfile$/, /^Podfile\.lock$/],
  [/^deno\.jsonc?$/, /^deno\.lock$/],
  [/^flake\.nix$/, /^flake\.lock$/],
  [/^build\.gradle(?:\.kts)?$/, /^gradle\.lockfile$/],
  [/\.[cf]sproj$/, /^packages\.lock\.json$/],
];

const GENERATED = anyOf(
  /(?:^|\/)(?:dist|vendor|third_party|generated|__generated__|__snapshots__)\//,
  /\.(?:min\.\w+|map|snap|svg|lock|pb\.go|g\.dart)$|_pb2\.py$|[._-]gen(?:erated)?\.\w+$/,
);

export function isManifest(path: string): boolean {
  return LOCKFILES.some(([manifest]) => manifest.test(posix.basename(path)));
}

export function isLockfile(path: string): boolean {
  return LOCKFILES.some(([, lockfile]) => lockfile.test(posix.basename(path)));
}

/** By its name alone, so this only decides what gives way first. */
export function looksGenerated(path: string): boolean {
  return isLockfile(path) || GENERATED.test(path);
}
