import type { GitPlace } from './git.js';
import { fileAt } from './repository.js';

const MARKERS = [/^<{7}(?: |$)/gm, /^={7}$/gm, /^>{7}(?: |$)/gm];
const CONFLICT = /^<{7} [0-9a-f]{40,}/gm;

/** Those of the files in `conflicted` of which `tree` still has a marker. Lines that only look like one are allowed for. */
export async function withMarkersLeft(
  place: GitPlace,
  conflicted: string,
  tree: string,
  paths: string[],
): Promise<string[]> {
  const count = (text: string | null, pattern: RegExp): number => text?.match(pattern)?.length ?? 0;
  const left: string[] = [];
  for (const path of paths) {
    const [before, now] = await Promise.all([fileAt(place, conflicted, path), fileAt(place, tree, path)]);
    const conflicts = count(before, CONFLICT);
    if (conflicts && MARKERS.some((marker) => count(now, marker) > count(before, marker) - conflicts)) left.push(path);
  }
  return left;
}
