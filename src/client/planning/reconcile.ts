import { resolve } from 'node:path';
import * as z from 'zod';
import { validate } from '../../base/validate.js';
import { type Reconciled, reconcile as reconcileIndex } from '../../features/planning/reconcile.js';
import { Backlog } from '../../system/backlog/folder.js';
import { openRepository } from '../../system/git/repository.js';
import { resolveSettings } from '../../system/store/settings.js';
import type { Caller } from '../caller.js';

const reconcileRequest = z.strictObject({ repository: z.string().default('.'), dryRun: z.boolean().default(false) });

/** Says where each plan stands, and fixes the index. It needs no Codex and no server. */
export async function reconcile(caller: Caller, request: z.input<typeof reconcileRequest> = {}): Promise<Reconciled[]> {
  const { repository: path, dryRun } = validate(reconcileRequest, request, 'reconcile');
  const repository = await openRepository(resolve(caller.cwd, path), caller.env);
  const backlog = new Backlog(repository.root, resolveSettings(repository.root, caller.env).plans);
  return reconcileIndex(caller.home, repository, backlog, dryRun);
}
