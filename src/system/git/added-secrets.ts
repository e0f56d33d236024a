// What a change adds that should stay on this machine. It reads whole files and their names, never a patch, so that
// neither a binary file nor an attribute hides anything.

import { type Fingerprint, fingerprintOf, matcherFor } from '../../base/fingerprints.js';
import type { SecretPrint } from '../../base/known-secrets.js';
import { SHORTEST_SECRET } from '../../base/secret-variables.js';
import { findTokens } from '../../base/secrets.js';
import { windowsOf } from './blobs.js';
import { fields, type GitPlace, git, objectId, RAW } from './git.js';
import { type EntryChange, entryChanges } from './mix.js';

/** The first place of a value in one file. */
export interface Added<T> {
  print: T;
  path: string;
  /** Null if it is in the file's name. */
  line: number | null;
}

export type TokenPrint = Fingerprint & { type: string };

/** Something found in a text, with its line there. */
type Finder<T> = (text: string) => { print: T; line: number }[];

/** Commits whose values are not new. The change starts at the first. */
export type Known = [string, ...string[]];

/** The credentials in the files that `to` changes, unless a known commit has them anywhere. */
export async function addedSecrets(
  place: GitPlace,
  known: Known,
  to: string,
  secrets: SecretPrint[],
): Promise<Added<SecretPrint>[]> {
  const credentials = secrets.filter(({ isCredential }) => isCredential);
  if (!credentials.length) return [];
  const match = matcherFor(credentials);
  return added(place, known, to, (text) => {
    let line = 1;
    let counted = 0;
    return match(Buffer.from(text, 'latin1')).map(({ print, start }) => {
      for (; counted < start; counted++) if (text[counted] === '\n') line++;
      return { print, line };
    });
  });
}

/** The same for tokens in a known format. */
export function addedTokens(place: GitPlace, known: Known, to: string): Promise<Added<TokenPrint>[]> {
  return added(place, known, to, (text) =>
    findTokens(text).map(({ type, line, start, end }) => {
      // A short password is known by what stands before it too.
      const token = text.slice(Math.max(0, Math.min(start, end - SHORTEST_SECRET)), end).padEnd(SHORTEST_SECRET);
      return { print: { ...fingerprintOf(Buffer.from(token, 'latin1')), type }, line };
    }),
  );
}

async function added<T extends Fingerprint>(
  place: GitPlace,
  known: Known,
  to: string,
  find: Finder<T>,
): Promise<Added<T>[]> {
  const changes = await entryChanges(place, known[0], to);
  const found = await findIn(place, changes, find);
  const lacking = new Map(found.map(({ print }) => [print.digest, print]));
  const strikeOut = async (names: string, blobs: string[]): Promise<void> => {
    const match = matcherFor([...lacking.values()]);
    const strike = (text: string): void => {
      for (const { print } of match(Buffer.from(text, 'latin1'))) lacking.delete(print.digest);
    };
    strike(names);
    for await (const { text } of windowsOf(place, lacking.size ? blobs : [])) {
      strike(text);
      if (!lacking.size) return;
    }
  };

  // Most were in the same file before, which spares reading the whole tree.
  const earlier = changes.flatMap(({ before }) => blobOf(before) ?? []);
  await strikeOut('', earlier);
  for (const treeish of known) {
    if (!lacking.size) break;
    const entries = fields(await git(place, ['ls-tree', '-r', '-z', objectId(treeish)], RAW));
    const names = entries.map((entry) => entry.slice(entry.indexOf('\t') + 1));
    const blobs = entries.flatMap((entry) => /^\d+ blob (\w+)/.exec(entry)?.[1] ?? []);
    await strikeOut(names.join('\n'), blobs);
  }
  return found.filter(({ print }) => lacking.has(print.digest));
}

async function findIn<T extends Fingerprint>(
  place: GitPlace,
  changes: EntryChange[],
  find: Finder<T>,
): Promise<Added<T>[]> {
  const written = changes.filter(({ after }) => after);
  const blobs = written.flatMap(({ after }) => blobOf(after) ?? []);
  const inBlobs = new Map<string, Map<string, { print: T; line: number }>>();
  for await (const window of windowsOf(place, blobs)) {
    for (const { print, line } of find(window.text)) {
      const inBlob = inBlobs.get(window.id) ?? new Map<string, { print: T; line: number }>();
      if (!inBlob.has(print.digest)) inBlob.set(print.digest, { print, line: window.line + line - 1 });
      inBlobs.set(window.id, inBlob);
    }
  }
  return written.flatMap(({ path, rawName, after }): Added<T>[] => [
    ...find(rawName).map(({ print }) => ({ print, path, line: null })),
    ...[...(inBlobs.get(blobOf(after) ?? '')?.values() ?? [])].map((one) => ({ ...one, path })),
  ]);
}

/** A submodule's entry names a commit. */
function blobOf(entry: string | null): string | undefined {
  return entry?.startsWith('160000') ? undefined : entry?.split(' ')[1];
}
