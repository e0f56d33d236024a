// A manifest may name a dependency by a path that leaves the repository, as `"file:../library"` does.

import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { linkTarget } from '../base/files.js';
import { remembering } from '../base/remember.js';
import { type GitPlace, gitOrNull, objectId } from '../system/git/git.js';
import type { StepContext } from './context.js';
import { ownCommitOf } from './own-commit.js';

const MANIFESTS = [
  'package.json',
  'pnpm-workspace.yaml',
  'Cargo.toml',
  'go.mod',
  'go.work',
  'pyproject.toml',
  'requirements*.txt',
  'Gemfile',
  'composer.json',
  'pubspec.yaml',
  'mix.exs',
];
const LOCAL_PATH =
  /(?:(?:file|link|portal):|(?:\bpath|"url")[^\w./]{1,5}|=>\s*|^\s*(?:use|-e|--editable|-)?\s*["']?)((?:\.\/)?\.\.\/[^\s"',)}\]]+)/g;

const found = remembering<OutsidePath[]>(600_000);

interface OutsidePath {
  manifest: string;
  /** From the repository's root. */
  path: string;
}

/** Links such folders beside the checkout, where they are read-only. Throws for one that cannot be had that way. */
export async function linkSiblings(context: StepContext, checkout: string): Promise<void> {
  const { repository } = context;
  for (const { manifest, path } of await neededPaths(context)) {
    const name = String(path.split('/')[1]);
    if (name === '..' || name === basename(repository.root)) {
      const fix =
        'Only a folder beside the repository can be reached from there. Move it, or name it by an absolute path.';
      throw new Error(
        `${manifest} depends on ${resolve(repository.root, path)}, and a run works in another folder. ${fix}`,
      );
    }
    const [link, target] = [join(dirname(checkout), name), join(dirname(repository.root), name)];
    if (linkTarget(link) === target) continue;
    rmSync(link, { force: true });
    symlinkSync(target, link);
  }
}

/** The links that `linkSiblings` has made for this checkout. */
export async function siblingsOf(context: StepContext, checkout: string): Promise<string[]> {
  const links = (await neededPaths(context)).map(({ path }) => join(dirname(checkout), String(path.split('/')[1])));
  return [...new Set(links)].filter((link) => linkTarget(link));
}

/** From the user's own commit, since a manifest that an agent wrote could name any project of theirs. */
async function neededPaths(context: StepContext): Promise<OutsidePath[]> {
  const { repository } = context;
  const commit = await ownCommitOf(context);
  if (!commit) return [];
  const paths = await found([repository.commonDir, commit], () =>
    outsidePaths({ ...repository, signal: undefined }, commit),
  );
  // One that the user does not have either is likely a fixture's.
  return paths.filter(({ path }) => existsSync(resolve(repository.root, path)));
}

async function outsidePaths(place: GitPlace, commit: string): Promise<OutsidePath[]> {
  const search = [
    'grep',
    '-z',
    '-I',
    '-F',
    '../',
    objectId(commit),
    '--',
    ...MANIFESTS.map((name) => `:(glob)**/${name}`),
  ];
  const lines = ((await gitOrNull(place, search)) ?? '')
    .split('\n')
    .map((line) => line.slice(commit.length + 1).split('\0'));
  return lines
    .flatMap(([manifest = '', text = '']) =>
      Array.from(text.matchAll(LOCAL_PATH), ([, path = '']) => ({
        manifest,
        path: posix.join(posix.dirname(manifest), path),
      })),
    )
    .filter(({ path }) => path.startsWith('../') && path !== '../');
}
