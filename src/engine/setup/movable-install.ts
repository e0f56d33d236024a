// An install that names its place only in text, if at all, serves every checkout of every run on its commit.
// It is made once, and those texts are rewritten as it is put back.

import { readFileSync, readlinkSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { copyEntries } from '../../base/copy-entries.js';
import { lastingVariables } from '../../base/environment.js';
import { entryAt, listFolder, rawPath, readJson, remove, writeJson } from '../../base/files.js';
import { entriesHolding } from '../../base/holding-text.js';
import { sha256 } from '../../base/ids.js';
import { withSharedUse, withSoleUse } from '../../system/process/lock.js';
import type { StepContext } from '../context.js';

/** Each commit has its own, and they are large. */
const KEPT_UNUSED_MS = 3_600_000;
/** Any other path may be written in an escaped form, which would not be found. */
const PLAIN_PATH = /^[\w./-]+$/;

/** The checkout and its cache. */
type Paths = [checkout: string, cache: string];

interface Contents {
  made: string[];
  madeAt: Paths;
  /** The files and links that hold one of those paths. */
  holders: string[];
}

export class MovableInstall {
  private readonly folder: string;
  /** Written last, so it also says that the copy is whole. */
  private readonly list: string;
  private readonly lock: string;

  constructor(
    private readonly context: StepContext,
    name: string,
    private readonly paths: Paths,
  ) {
    const { home, repository, env, spec } = context;
    const key = sha256(JSON.stringify([name, lastingVariables(env), spec.settings.passEnv]));
    this.folder = join(home.caches(repository.root), 'installs', key.slice(0, 16));
    this.list = `${this.folder}.json`;
    this.lock = home.lock('cache', home.caches(repository.root));
  }

  /** Asking counts as a use, so that it is still there when it is put back. */
  isKept(): boolean {
    if (!entryAt(this.list) || !this.hasPlainPaths()) return false;
    utimesSync(this.list, new Date(), new Date());
    return true;
  }

  /** False if what was made in `root` cannot be moved. */
  async keep(root: string, made: string[]): Promise<boolean> {
    if (!made.length || !this.hasPlainPaths()) return false;
    // Python corrects the path in its compiled files as it loads them.
    const holders = (await entriesHolding(root, made, this.paths)).filter((name) => !name.endsWith('.pyc'));
    const isBinary = (name: string): boolean =>
      !!entryAt(rawPath(root, name))?.isFile() && readFileSync(rawPath(root, name)).includes(0);
    if (holders.some(isBinary)) return false;

    const store = async (): Promise<void> => {
      if (this.isKept()) return;
      await removeUnused(dirname(this.folder));
      await copyEntries(root, this.folder, made);
      writeJson(this.list, { made, madeAt: this.paths, holders } satisfies Contents);
    };
    await withSoleUse(this.lock, store, this.context.signal);
    return true;
  }

  putBack(): Promise<void> {
    const [checkout] = this.paths;
    const copy = async (): Promise<void> => {
      const contents = readJson<Contents>(this.list);
      if (!contents) throw new Error('The kept install was removed as it was about to be used. Try again.');
      await copyEntries(this.folder, checkout, contents.made);
      for (const name of contents.holders) this.relocate(rawPath(checkout, name), contents.madeAt);
    };
    return withSharedUse(this.lock, copy, this.context.signal);
  }

  private relocate(file: Buffer, madeAt: Paths): void {
    const oldPaths = new RegExp(madeAt.map((path) => path.replaceAll('.', '\\.')).join('|'), 'g');
    const moved = (text: string): Buffer =>
      Buffer.from(
        text.replace(oldPaths, (old) => String(this.paths[madeAt.indexOf(old)])),
        'latin1',
      );
    const entry = entryAt(file);
    if (!entry?.isSymbolicLink()) {
      const content = moved(readFileSync(file, 'latin1'));
      // It may be read-only.
      rmSync(file);
      writeFileSync(file, content, { mode: entry?.mode });
      return;
    }
    const target = moved(readlinkSync(file, 'latin1'));
    rmSync(file);
    symlinkSync(target, file);
  }

  private hasPlainPaths(): boolean {
    return this.paths.every((path) => PLAIN_PATH.test(path));
  }
}

/** A folder with no list is half a copy, which a crash has left. */
async function removeUnused(parent: string): Promise<void> {
  for (const name of listFolder(parent).filter((entry) => !entry.endsWith('.json'))) {
    const list = join(parent, `${name}.json`);
    if (Date.now() - (entryAt(list)?.mtimeMs ?? 0) < KEPT_UNUSED_MS) continue;
    await remove(list);
    await remove(join(parent, name));
  }
}
