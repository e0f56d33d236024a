// A model may repeat a value without the `password =` that gives it away. So the values are learned from the
// snapshot, and redacted wherever they stand. The record holds their places, never the values.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { entryAt, isInside, listFolder, readJson, realPathOrNull, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import { secretValues } from '../../base/known-secrets.js';
import { findSecrets, redact } from '../../base/secrets.js';
import { sidePath } from '../../engine/checkouts.js';
import { filesAt } from '../../system/git/repository.js';
import type { PlanningContext } from './spec.js';

const MAX_SCANNED_FILES = 20_000;
const MAX_SCANNED_BYTES = 256 * 1024;
const MAX_PLACES = 200;
const ASSIGNED = /[:=]>?\s*(?:(["'`])(.{6,500}?)\1|([^\s"'`()]{6,500})\s*$)/g;
const SECRET_NAME = /(pass|pwd|secret|token|key|auth)\w*\W{0,4}$/i;

export interface SecretPlace {
  file: string;
  line: number;
  /** Null if no pattern knows it, and a scout said so. */
  type: string | null;
}

export async function scanForSecrets(context: PlanningContext): Promise<void> {
  const places: SecretPlace[] = [];
  for (const file of (await filesAt(context.repository, context.spec.base)).slice(0, MAX_SCANNED_FILES)) {
    if (places.length >= MAX_PLACES) break;
    for (const found of findSecrets(await textOf(context, file)).slice(0, 20)) places.push({ file, ...found });
  }
  noteSecrets(context, 'scan', places);
}

export function noteSecrets({ record }: PlanningContext, source: string, places: SecretPlace[]): void {
  writeJson(record.path('secret-places', `${safeName(source)}.json`), places.slice(0, MAX_PLACES));
}

export function secretPlaces({ record }: PlanningContext): SecretPlace[] {
  const files = listFolder(record.path('secret-places')).filter((name) => name.endsWith('.json'));
  return files.flatMap((name) => readJson<SecretPlace[]>(record.path('secret-places', name)) ?? []);
}

/** Every value that must reach no output: the user's own, and those that the snapshot holds. */
export async function knownSecrets(context: PlanningContext): Promise<string[]> {
  const values = secretValues(context);
  const places = secretPlaces(context);
  for (const file of new Set(places.map((place) => place.file))) {
    const text = await textOf(context, file);
    const lines = text.split('\n');
    const pointedOut = places.filter((place) => place.file === file && !place.type);
    values.push(...redactedIn(text), ...pointedOut.flatMap(({ line }) => assignedIn(lines[line - 1] ?? '')));
  }
  // A password such as "postgres" may be part of a file's name, which every citation of that file must spell.
  const names = places.length ? (await filesAt(context.repository, context.spec.base)).join('\n') : '';
  return [...new Set(values)].filter((value) => !names.includes(value));
}

/** The values on this line that are given to a name like "password", or else its last. */
function assignedIn(line: string): string[] {
  const pairs = [...line.slice(0, 2000).matchAll(ASSIGNED)];
  const named = pairs.filter(({ index }) => SECRET_NAME.test(line.slice(0, index)));
  return (named.length ? named : pairs.slice(-1)).map((match) => match[2] ?? match[3] ?? '');
}

/** What `redact` takes out of the text, line by line. */
function redactedIn(text: string): string[] {
  const [first = '', ...kept] = redact(text).split('[redacted]');
  let at = first.length;
  return kept.flatMap((piece) => {
    const end = piece ? text.indexOf(piece, at + 1) : text.length;
    const value = end < 0 ? '' : text.slice(at, end);
    at = end < 0 ? text.length : end + piece.length;
    return value.split(/\r?\n/).filter((line) => line.length >= 6 && line !== '[redacted]');
  });
}

async function textOf(context: PlanningContext, file: string): Promise<string> {
  const root = sidePath(context, 'clean');
  const path = realPathOrNull(join(root, file));
  const entry = path && isInside(root, path) ? entryAt(path) : null;
  return path && entry?.isFile() && entry.size <= MAX_SCANNED_BYTES ? readFile(path, 'utf8') : '';
}
