import { rmSync } from 'node:fs';
import { z } from 'zod';
import { Refusal } from '../src/base/errors.js';
import { validate } from '../src/base/validate.js';
import { openProject, requireRegistered } from '../src/engine/project.js';
import { admitRun } from '../src/features/execute/admit.js';
import { checkpoint } from '../src/features/execute/checkpoint.js';
import { captureRound, checkRound } from '../src/features/execute/checks.js';
import { draftRun, type PlanSpec, type Policy } from '../src/features/execute/draft.js';
import { execute } from '../src/features/execute/execute.js';
import type { Revision } from '../src/features/execute/executor.js';
import { markIndex } from '../src/features/execute/index-status.js';
import { preflight } from '../src/features/execute/preflight.js';
import { review, scrutinize } from '../src/features/execute/review.js';
import { alreadyRunFailure } from '../src/model/messages.js';
import { whyRefused } from '../src/model/moves.js';
import { runOptions } from '../src/model/options.js';
import type { Reviewer, RoundName, RunStatus } from '../src/model/status/run.js';
import type { Turn } from '../src/model/turn.js';
import { closedMarker } from '../src/system/process/job-files.js';
import { applyStaged } from '../src/system/store/staged.js';
import { currentContext, type Dependencies } from './dependencies.js';
import { claimOnce, type Opened, openRecord, workInput } from './opening.js';

const planInput = workInput.extend({ plan: z.string().min(1), options: runOptions.default({}) }).strict();

export type OpenedRun = Opened<RunStatus> & { policy: Policy };

export function createExecuteActivities(dependencies: Dependencies) {
  const { home, env, searchable } = dependencies;
  const context = () => currentContext<PlanSpec>(dependencies);

  async function admitFromTemporal(id: string, input: unknown): Promise<void> {
    const { repository, plan, options, once } = validate(planInput, input, 'The workflow input');
    const project = await openProject(home, requireRegistered(home, repository), env, options.base);
    const draft = await draftRun(project, project.backlog.read(project.backlog.locateInside(plan)), options);
    const run = await admitRun(project, id, draft, { ...options, again: once === false }, { onlyIfOpen: !once });
    if (run.id !== id) throw alreadyRunFailure(run.id, run.host);
  }

  return {
    async openRun(input: unknown, execution: string): Promise<OpenedRun> {
      const opened = await openRecord<RunStatus>(dependencies, 'run', execution, (id) => admitFromTemporal(id, input));
      return { ...opened, policy: context().spec.policy };
    },

    async reopenRun(execution: string, staged?: string | null): Promise<OpenedRun> {
      const { record, spec } = context();
      const status = record.status<RunStatus>();
      const refusal = status && whyRefused(status, 'repair');
      if (!status || refusal || !claimOnce(record.path('repair-execution'), execution)) {
        throw new Refusal('refused', refusal ?? `${record.id} has had its one repair.`);
      }
      if (staged) applyStaged(record, staged);
      rmSync(closedMarker(record.path('jobs')), { force: true });
      return { status, searchable, policy: spec.policy };
    },

    markInProgress: () => markIndex(context(), null),
    preflight: (attempt: number) => preflight(context(), attempt),
    scrutinize: (turn: Turn) => scrutinize(context(), turn),
    execute: (turn: Turn, revision: Revision | null) => execute(context(), turn, revision),
    capture: (round: RoundName) => captureRound(context(), round),
    check: (round: RoundName) => checkRound(context(), round),
    review: (turn: Turn, round: RoundName, reviewer: Reviewer) => review(context(), turn, round, reviewer),
    checkpoint: (tree: string, message: string | null) => checkpoint(context(), tree, message),
  };
}
