// What makes two plans the same work, so that none is paid for twice.

import { posix } from 'node:path';
import { sha256 } from '../base/ids.js';
import { withoutTicks } from './ticks.js';
import type { PlanDocument } from './types.js';

/** For another tool's plan. It depends on neither the ticks nor where the folder lies. */
export function hashOfList(path: string, text: string, documents: PlanDocument[]): string {
  const named = documents
    .toSorted((a, b) => (a.path < b.path ? -1 : 1))
    .map((one) => [posix.relative(posix.dirname(path), one.path), withoutTicks(one.text)]);
  return sha256(withoutTicks(text) + (named.length ? JSON.stringify(named) : ''));
}

/** `upToItsEnd` is the hash of the plan less its later parts, which may be edited without making this one new work. */
export function hashOfPart(whole: string, number: number, upToItsEnd: string): string {
  return `${whole}.${number}.${upToItsEnd.slice(0, 16)}`;
}

/** A whole plan's has no `part`. */
export function readHash(hash: string): { whole: string; part?: string; upToItsEnd?: string } {
  const [whole = hash, part, upToItsEnd] = hash.split('.');
  return { whole, part, upToItsEnd };
}
