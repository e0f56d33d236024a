import { basename } from 'node:path';
import { newId } from '../../base/ids.js';
import type { Env } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { newStatus } from '../../model/status/common.js';
import type { Origin, RunStatus } from '../../model/status/run.js';
import { FROM_THE_BASE, NO_PLAN_FILE, NOTHING_SHOWN } from '../../model/status/run.js';
import { partNumberOf, wholePathOf } from '../../plan/part-path.js';
import type { PlanFile } from '../../system/backlog/folder.js';
import type { Repository } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { sharePullRequest } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from './spec.js';
import { deferredOf } from './spec.js';

export function newRunId({ path, plan }: PlanFile, repository: Repository): string {
  if (path === NO_PLAN_FILE) return newId(safeText(repository, plan.title));
  return newId(plan.tasks ? plan.id : basename(path, '.md'));
}

export function createRun(
  home: Home,
  id: string,
  spec: PlanSpec,
  env: Env,
  known: Partial<Pick<RunStatus, 'budget' | 'parent' | 'worktree' | 'branch' | 'against' | keyof Origin>>,
): RunStatus {
  const record = new RunRecord(home, id);
  const { plan, path, hash, base, warnings, repository } = spec;
  record.placeCheckouts(spec.checkouts);
  const title = safeText({ env, repository }, plan.title, 200);
  const status: RunStatus = {
    ...newStatus({ kind: 'run', id, title, repository: repository.root, host: home.host(), warnings }),
    plan: { id: plan.id, title, path, hash },
    worktree: record.worktree(repository.root),
    branch: record.branch,
    base,
    candidate: null,
    checkpoint: null,
    rounds: [],
    planFindings: [],
    deferred: deferredOf(spec, env),
    ...NOTHING_SHOWN,
    ...FROM_THE_BASE,
    command: spec.command,
    diffstat: null,
    files: [],
    message: null,
    cause: null,
    notes: [],
    ...known,
  };
  if (partNumberOf(path)) sharePullRequest(record, `${repository.root} ${wholePathOf(path)}`);
  record.create(status, spec, env);
  return status;
}
