import { once } from '../../base/once.js';
import type { GitPlace } from './git.js';
import { fileAt, filesAt } from './repository.js';

/** The files of one commit. Git is asked only when they are needed, and only once. */
export class CommitFiles {
  readonly paths: () => Promise<ReadonlySet<string>>;
  private readonly texts = new Map<string, Promise<string | null>>();

  constructor(
    private readonly place: GitPlace,
    private readonly commit: string,
  ) {
    this.paths = once(async () => new Set(await filesAt(place, commit)));
  }

  read(path: string): Promise<string | null> {
    // Git reads one name a line, and takes these for another folder's.
    if (/\n|^\.\.?\/|^\//.test(path)) return Promise.resolve(null);
    const text = this.texts.get(path) ?? fileAt(this.place, this.commit, path);
    this.texts.set(path, text);
    return text;
  }
}
