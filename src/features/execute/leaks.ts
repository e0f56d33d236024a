// A candidate that adds one of the user's secrets.

import { buffer } from 'node:stream/consumers';
import { textWithout, withoutValues } from '../../base/fingerprints.js';
import { type SecretPrint, secretPrints } from '../../base/known-secrets.js';
import { mapStrings, safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import type { Finding } from '../../model/status/run.js';
import { type Added, addedSecrets } from '../../system/git/added-secrets.js';
import type { PlanContext } from '../../work/run/spec.js';

const MAX_NAMED_FILES = 10;

export type Leak = Added<SecretPrint>;

export function leaksOf(context: PlanContext, tree: string): Promise<Leak[]> {
  return addedSecrets(context.repository, [context.spec.base], tree, secretPrints(context));
}

/** One for each file. */
export function leakFindings(context: PlanContext, leaks: Leak[]): Finding[] {
  const paths = [...new Set(leaks.map(({ path }) => path))];
  return paths.slice(0, MAX_NAMED_FILES).map((path, at) => {
    const inFile = leaks.filter((leak) => leak.path === path);
    const names = listOf([...new Set(inFile.map(({ print }) => print.name))]);
    const line = inFile[0]?.line ?? null;
    const where = line === null ? `The name of ${path}` : path;
    const unnamed = at === MAX_NAMED_FILES - 1 ? paths.length - MAX_NAMED_FILES : 0;
    const more = unnamed ? ` Other files with a secret: ${unnamed}.` : '';
    return {
      source: 'checks',
      severity: 'BLOCKER',
      file: safeText(context, path, 300),
      line,
      problem: safeText(context, `${where} holds the value of ${names}. A secret is never committed.${more}`, 2000),
      fix: 'Read it from the environment at run time, or use a made-up value. A harmless default must be on the base first.',
      survived: false,
    };
  });
}

/** Only what has leaked is taken out, so the reviewers of a candidate that can pass see all of it. */
export function patchWithout(leaks: Leak[], patch: Buffer): Promise<Buffer> {
  return buffer(withoutValues([patch], printsOf(leaks)));
}

/** For the names of files, which go into prompts too. */
export function dataWithout<T>(leaks: Leak[], data: T): T {
  return leaks.length ? mapStrings(data, textWithout(printsOf(leaks))) : data;
}

function printsOf(leaks: Leak[]): SecretPrint[] {
  return [...new Set(leaks.map(({ print }) => print))];
}
