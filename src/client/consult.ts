import { resolve } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../base/errors.js';
import { newId, sha256 } from '../base/ids.js';
import { oneLine, shellWord } from '../base/text/plain.js';
import { validate } from '../base/validate.js';
import { admitOnce } from '../engine/pinned-tree.js';
import { openProject } from '../engine/project.js';
import type { ConsultSpec } from '../features/consult/consult.js';
import { tokenBudget } from '../model/options.js';
import { newStatus } from '../model/status/common.js';
import { CONSULTANTS, type ConsultStatus } from '../model/status/consult.js';
import { treeOf } from '../system/git/repository.js';
import type { Caller } from './caller.js';
import { launch } from './launch.js';
import type { View } from './status.js';
import { candidate, runAt } from './worktrees.js';

const NO_DIFF =
  'The tree is that of HEAD, so the reviewer gets no diff. To have committed work reviewed, run: improve review BRANCH';

const consultRequest = z.strictObject({
  consultant: z.enum(CONSULTANTS),
  worktree: z.string().min(1),
  tree: z.string(),
  /** The brief itself, as text. */
  dossier: z
    .string()
    .trim()
    .min(1, 'expected what to look at')
    .max(1024 * 1024),
  unattended: z.boolean().default(false),
  budget: tokenBudget.optional(),
});

export type ConsultRequest = z.input<typeof consultRequest>;

/** Starts one read-only agent on exactly the tree that the worktree holds, and returns its status at once. */
export async function consult(caller: Caller, request: ConsultRequest): Promise<View> {
  const { consultant, worktree, tree, dossier, unattended, budget } = validate(consultRequest, request, 'The request');
  const now = await candidate(caller, worktree);
  if (now.tree !== tree) {
    const fix = `For the tree as it is now, run: improve candidate ${shellWord(worktree)}`;
    throw new Refusal('refused', `${worktree} holds the tree ${now.tree}, not ${oneLine(tree, 70)}. ${fix}`);
  }
  // A run's settings come from the user's checkout, and its change counts from its base even after its checkpoint.
  const run = runAt(caller, worktree);
  const root = run?.repository ?? resolve(caller.cwd, worktree);
  const project = await openProject(caller, root, run?.base ?? now.head);

  const isCommitted = consultant !== 'scout' && tree === (await treeOf(project.repository, project.spec.base));
  const spec: ConsultSpec = { ...project.spec, tree, consultant, dossier, unattended };
  const status: ConsultStatus = {
    ...newStatus({
      kind: 'consult',
      id: newId(consultant),
      title: `${consultant === 'scout' ? 'Scouting' : `Review for ${consultant}`} of tree ${tree.slice(0, 10)}`,
      repository: project.repository.root,
      host: caller.home.host(),
      budget: budget ?? null,
      warnings: isCommitted ? [NO_DIFF] : [],
    }),
    fingerprint: sha256(JSON.stringify([project.repository.root, spec.base, tree, consultant, dossier])),
    consultant,
    tree,
    verdict: null,
    findings: [],
  };
  return launch(caller, project, () => admitOnce(project, { status, spec }));
}
