// Which values are secret for a repository and an environment. Nothing else decides that.

import { dirname, join } from 'node:path';
import { readJsonIfWhole, writeJson } from './files.js';
import { type Fingerprint, fingerprintOf, matcherFor } from './fingerprints.js';
import { sha256 } from './ids.js';
import { includedSecrets } from './included-secrets.js';
import type { Env } from './programs.js';
import { secretsInFile, spellingsOf } from './secret-files.js';
import { type Secret, secretsOfVariable } from './secret-variables.js';

/** A step's context or a repository. With an environment alone, no file's secrets are known. */
export interface SecretSource {
  env: Env;
  root?: string;
  repository?: { root: string };
  /** A run remembers the secrets that its jobs could see, also when a variable is gone or a file has changed. */
  record?: Memory;
}

interface Memory {
  workName: string;
  path(): string;
}

/** A secret without its value. */
export type SecretPrint = Fingerprint & Omit<Secret, 'value'>;

const MAX_FROM_FILES = 1000;
/** Holds the place of a value that is no longer known. */
const FORGOTTEN = '[redacted]';

/** The values to redact. With a text, also those in it that only the record still knows. */
export function secretValues(source: SecretSource, text = ''): string[] {
  const values = secretsOf(source).map(({ value }) => value);
  const remembered = text ? rememberedBy(source.record) : [];
  if (!remembered.length) return values;
  const known = new Set(values.map(sha256));
  const forgotten = remembered.filter(({ digest }) => !known.has(digest));
  if (!forgotten.length) return values;
  const bytes = Buffer.from(text);
  const found = matcherFor(forgotten)(bytes).map(({ start, end }) => bytes.toString('utf8', start, end));
  return [...values, ...new Set(found)];
}

/** All the secrets, those of today and those that the record remembers. The record's come first, in its order. */
export function secretPrints(source: SecretSource): SecretPrint[] {
  const prints = new Map(rememberedBy(source.record).map((print) => [print.digest, print]));
  for (const { value, ...secret } of secretsOf(source)) {
    const print = { ...secret, ...fingerprintOf(value) };
    if (isNews(print, prints.get(print.digest))) prints.set(print.digest, print);
  }
  return [...prints.values()];
}

/**
 * The values for a job's log to leave out, which the record remembers from now on. Each keeps its place in the list
 * for as long as the run lasts, since a log's numbered marks refer to it.
 */
export function valuesToConceal(source: SecretSource & { record: Memory }): string[] {
  const prints = secretPrints(source);
  if (JSON.stringify(prints) !== JSON.stringify(rememberedBy(source.record))) writeJson(fileOf(source.record), prints);
  const values = new Map(secretValues(source).map((value) => [sha256(value), value]));
  return prints.map(({ digest }) => values.get(digest) ?? FORGOTTEN);
}

function secretsOf({ env, repository, root = repository?.root }: SecretSource): Secret[] {
  const variables = Object.entries(env).flatMap(([name, value = '']) => secretsOfVariable(name, value));
  const all = [
    ...variables,
    ...variables.flatMap(spellingsOf),
    // A variable may hold a whole file of credentials.
    ...variables.flatMap(({ name, value }) => (value.startsWith('{') ? secretsInFile(name, value) : [])),
    ...(root ? includedSecrets(root, env).slice(0, MAX_FROM_FILES) : []),
  ];
  const secrets = new Map<string, Secret>();
  for (const secret of all) if (isNews(secret, secrets.get(secret.value))) secrets.set(secret.value, secret);
  return [...secrets.values()];
}

/** A value with two names is a credential if either says so. */
function isNews(secret: Omit<Secret, 'value'>, known: Omit<Secret, 'value'> | undefined): boolean {
  return !known || (secret.isCredential && !known.isCredential);
}

function rememberedBy(record: Memory | undefined): SecretPrint[] {
  return (record && readJsonIfWhole<SecretPrint[]>(fileOf(record))) ?? [];
}

/** It lies with the first of the runs that share a worktree, so that a recheck knows what the executor could see. */
function fileOf(record: Memory): string {
  return join(dirname(record.path()), record.workName, 'secret-prints.json');
}
