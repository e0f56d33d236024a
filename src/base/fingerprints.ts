// Finding values in a text without keeping them, in one pass however many they are.

import { sha256 } from './ids.js';
import { SHORTEST_SECRET } from './secret-variables.js';
import { blanked, type Stretch } from './secrets.js';

export interface Fingerprint {
  /** In bytes. */
  length: number;
  /** Sixteen bits that depend on its first eight bytes, and say where a digest is worth computing. */
  anchor: number;
  digest: string;
}

export interface Match<T> extends Stretch {
  print: T;
}

const ANCHORS = 1 << 16;

/** The value must have at least eight bytes. */
export function fingerprintOf(value: string | Buffer): Fingerprint {
  const bytes = Buffer.from(value);
  return { length: bytes.length, anchor: anchorAt(viewOf(bytes), 0), digest: sha256(bytes) };
}

/** A function that gives every place where one of these values stands, in order. */
export function matcherFor<T extends Fingerprint>(prints: readonly T[]): (bytes: Buffer) => Match<T>[] {
  const isAnchor = new Uint8Array(ANCHORS);
  const lengths = new Map<number, Set<number>>();
  const byDigest = new Map(prints.map((print) => [print.digest, print]));
  for (const { anchor, length } of prints) {
    isAnchor[anchor] = 1;
    lengths.set(anchor, (lengths.get(anchor) ?? new Set<number>()).add(length));
  }
  return (bytes) => {
    const matches: Match<T>[] = [];
    if (!prints.length) return matches;
    const view = viewOf(bytes);
    for (let start = 0, last = bytes.length - SHORTEST_SECRET; start <= last; start++) {
      const anchor = anchorAt(view, start);
      if (!isAnchor[anchor]) continue;
      for (const length of lengths.get(anchor) ?? []) {
        const end = start + length;
        const print = end <= bytes.length && byDigest.get(sha256(bytes.subarray(start, end)));
        if (print) matches.push({ print, start, end });
      }
    }
    return matches;
  };
}

/** The same bytes without these values, in flat memory. A chunk may end anywhere. */
export async function* withoutValues(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  prints: readonly Fingerprint[],
): AsyncGenerator<Buffer> {
  const find = matcherFor(prints);
  const longest = Math.max(1, ...prints.map(({ length }) => length));
  let held: Buffer = Buffer.alloc(0);
  /** Gives up the first bytes that are held, and whatever value starts in them. */
  const release = (count: number): Buffer => {
    const matches = find(held).filter(({ start }) => start < count);
    const end = matches.reduce((furthest, match) => Math.max(furthest, match.end), count);
    const text = blanked(held.toString('latin1', 0, end), matches);
    held = held.subarray(end);
    return Buffer.from(text, 'latin1');
  };
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    if (held.length >= longest) yield release(held.length - longest + 1);
  }
  if (held.length) yield release(held.length);
}

/** A function that takes these values out of a text. */
export function textWithout(prints: readonly Fingerprint[]): (text: string) => string {
  const find = matcherFor(prints);
  return (text) => {
    const bytes = Buffer.from(text);
    return Buffer.from(blanked(bytes.toString('latin1'), find(bytes)), 'latin1').toString();
  };
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

function anchorAt(view: DataView, at: number): number {
  const mixed = Math.imul(view.getInt32(at, true), 0x9e3779b1) ^ view.getInt32(at + 4, true);
  return Math.imul(mixed, 0x85ebca6b) >>> 16;
}
