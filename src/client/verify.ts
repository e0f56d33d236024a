import { resolve } from 'node:path';
import * as z from 'zod';
import { validate } from '../base/validate.js';
import type { Attempt } from '../engine/context.js';
import { rerunGates } from '../features/verify/rerun.js';
import { openRepository, treeOf } from '../system/git/repository.js';
import { RunRecord } from '../system/store/records.js';
import { type Check, type Verification, verifyCommit } from '../work/combine/verify.js';
import type { Caller } from './caller.js';

const verifyRequest = z.strictObject({
  commit: z.string().min(1).max(1024),
  repository: z.string().default('.'),
  /** Also run the gates again, if the commit is the approved one. */
  gates: z.boolean().optional(),
});

export type VerifyRequest = z.input<typeof verifyRequest>;

/** Checks a commit against its run's record. It needs no server and no model. */
export async function verify(caller: Caller, request: VerifyRequest, attempt: Attempt = {}): Promise<Verification> {
  const { commit, repository: path, gates } = validate(verifyRequest, request, 'verify');
  const repository = await openRepository(resolve(caller.cwd, path), caller.env);
  const found = await verifyCommit(caller.home, repository, commit);
  if (!gates || !found.verified) return found;

  const record = new RunRecord(caller.home, String(found.run));
  const tree = await treeOf(repository, found.commit);
  const { results, setupFailure } = await rerunGates(record, repository, tree, attempt);
  const passing = results.filter(({ passed }) => passed).length;
  const rerun: Check = {
    name: 'gates',
    passed: passing === results.length,
    detail: setupFailure ?? `Run again in a fresh checkout, ${passing} of ${results.length} passed.`,
  };
  return { ...found, verified: rerun.passed, checks: [...found.checks, rerun], gates: results };
}
