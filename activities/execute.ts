import { rmSync } from 'node:fs';
import * as z from 'zod';
import { Refusal } from '../src/base/errors.js';
import { validate } from '../src/base/validate.js';
import { openProject, requireRegistered } from '../src/engine/project.js';
import { admitRun } from '../src/features/execute/admit.js';
import { checkpoint } from '../src/features/execute/checkpoint.js';
import { captureRound, checkRound } from '../src/features/execute/checks.js';
import { execute } from '../src/features/execute/execute.js';
import type { Revision } from '../src/features/execute/executor.js';
import { examine } from '../src/features/execute/finding-scripts.js';
import { preflight } from '../src/features/execute/preflight.js';
import { prove } from '../src/features/execute/proof.js';
import { review, scrutinize } from '../src/features/execute/review.js';
import { alreadyRunFailure } from '../src/model/messages.js';
import { whyRefused } from '../src/model/moves.js';
import { runOptions } from '../src/model/options.js';
import type { Policy } from '../src/model/policy.js';
import { isRun, type Reviewer, type RoundName, type RunStatus } from '../src/model/status/run.js';
import type { RunCommand } from '../src/model/status/words.js';
import type { Turn } from '../src/model/turn.js';
import { closedMarker } from '../src/system/process/job-files.js';
import { isOwnersMark } from '../src/system/store/marks.js';
import { RunRecord, withSuccessor } from '../src/system/store/records.js';
import { applyStaged } from '../src/system/store/staged.js';
import { markIndex } from '../src/work/change/index-status.js';
import { draftRun } from '../src/work/run/draft.js';
import type { PlanSpec } from '../src/work/run/spec.js';
import { currentContext, currentId, type Dependencies } from './dependencies.js';
import { UNMARKED } from './marks.js';
import { claimOnce, type Opened, openRecord, workInput } from './opening.js';

const planInput = workInput.extend({ plan: z.string().min(1), options: runOptions.default({}) }).strict();

export type OpenedRun = Opened<RunStatus> & { policy: Policy; thread?: string };

export function createExecuteActivities(dependencies: Dependencies) {
  const { home, env, server, needsMark } = dependencies;
  const context = () => currentContext<PlanSpec>(dependencies);

  async function admitFromTemporal(id: string, input: unknown): Promise<void> {
    const { repository, plan, options, once } = validate(planInput, input, 'The workflow input');
    const project = await openProject({ home, env }, requireRegistered(home, repository), options.base, {
      isNamed: false,
    });
    const draft = await draftRun(project, project.backlog.read(project.backlog.locateInside(plan)), options);
    const run = await admitRun(project, id, draft, { ...options, again: once === false }, { onlyIfOpen: !once });
    if (run.id !== id) throw alreadyRunFailure(run.id, run.host);
  }

  async function openAs(
    command: RunCommand,
    execution: string,
    admit: (id: string) => Promise<void>,
  ): Promise<OpenedRun> {
    // Before the record is claimed, so that no other kind of workflow can take a command's run from it.
    const waiting = new RunRecord(home, currentId()).status();
    if (waiting && isRun(waiting) && waiting.command !== command)
      throw new Refusal('id_taken', `The id ${waiting.id} belongs to another run. Choose another workflow id.`);
    const opened = await openRecord<RunStatus>(dependencies, 'run', execution, admit);
    const { policy, existing } = context().spec;
    return { ...opened, policy, thread: existing?.thread?.id };
  }

  return {
    openRun: (input: unknown, execution: string) => openAs('execute', execution, (id) => admitFromTemporal(id, input)),

    openFollowUp: (command: RunCommand, execution: string) =>
      openAs(command, execution, () => {
        throw new Refusal('refused', `This workflow is started only by its command. Run: improve ${command}`);
      }),

    async reopenRun(execution: string, staged?: string | null, mark?: string | null): Promise<OpenedRun> {
      const { record, spec } = context();
      const status = record.status<RunStatus>();
      if (needsMark && !isOwnersMark(record, mark, { move: 'repair', revision: status?.revision ?? 0 })) {
        throw new Refusal('refused', UNMARKED);
      }
      const refusal = status && whyRefused(withSuccessor(record, status), 'repair');
      if (!status || refusal || !claimOnce(record.path('repair-execution'), execution)) {
        throw new Refusal('refused', refusal ?? `${record.id} has had its one repair.`);
      }
      if (staged) applyStaged(record, staged);
      rmSync(closedMarker(record.path('jobs')), { force: true });
      return { status, ...server, policy: spec.policy };
    },

    markInProgress: () => markIndex(context(), null),
    preflight: (attempt: number) => preflight(context(), attempt),
    scrutinize: (turn: Turn) => scrutinize(context(), turn),
    execute: (turn: Turn, revision: Revision | null) => execute(context(), turn, revision),
    capture: (round: RoundName) => captureRound(context(), round),
    check: (round: RoundName) => checkRound(context(), round),
    review: (turn: Turn, round: RoundName, reviewer: Reviewer) => review(context(), turn, round, reviewer),
    prove: (round: RoundName) => prove(context(), round),
    examine: (round: RoundName) => examine(context(), round),
    checkpoint: (tree: string, message: string | null) => checkpoint(context(), tree, message),
  };
}
