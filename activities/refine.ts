import * as z from 'zod';
import { Refusal } from '../src/base/errors.js';
import { isInside } from '../src/base/files.js';
import { validate } from '../src/base/validate.js';
import { type Admission, recordAdmission } from '../src/engine/pinned-tree.js';
import { openProject, type Project, requireRegistered } from '../src/engine/project.js';
import { type ConsultSpec, consult } from '../src/features/consult/consult.js';
import { admitExecPlan, type ExecPlanSpec } from '../src/features/refine/execplan/admit.js';
import { improveExecPlan, saveExecPlan } from '../src/features/refine/execplan/pass.js';
import { convergeOptions, refineOptions } from '../src/features/refine/options.js';
import { admitConverge, type ConvergeSpec } from '../src/features/refine/proposed/admit.js';
import { lockAnswer, runPass, writeBestPlan } from '../src/features/refine/proposed/pass.js';
import type { Halt } from '../src/features/refine/proposed/render.js';
import type { ConsultStatus } from '../src/model/status/consult.js';
import type { ConvergeStatus, RefineStatus } from '../src/model/status/refine.js';
import type { Turn } from '../src/model/turn.js';
import { currentContext, type Dependencies } from './dependencies.js';
import { openRecord, workInput } from './opening.js';

const refineInput = workInput.extend({ plan: z.string().min(1).optional(), options: z.unknown().optional() }).strict();

type Admit<Options> = (
  project: Project,
  id: string,
  where: { cwd: string; plan?: string },
  options: Options,
) => Promise<Admission<RefineStatus | ConvergeStatus>>;

export function createRefineActivities(dependencies: Dependencies) {
  const { home, env } = dependencies;
  const execPlan = () => currentContext<ExecPlanSpec>(dependencies);
  const convergence = () => currentContext<ConvergeSpec>(dependencies);
  const consultation = () => currentContext<ConsultSpec>(dependencies);

  /** Whoever can reach Temporal may have a plan rewritten only inside a registered repository. */
  const fromTemporal =
    <Options>(input: unknown, schema: z.ZodType<Options>, admit: Admit<Options>) =>
    async (id: string): Promise<void> => {
      const { repository, plan, options = {} } = validate(refineInput, input, 'The workflow input');
      const project = await openProject({ home, env }, requireRegistered(home, repository));
      const cwd = project.repository.root;
      const where = { cwd, plan: plan && project.backlog.locateInside(plan) };
      const admission = await admit(project, id, where, validate(schema, options, 'The workflow options'));
      if (!isInside(cwd, admission.status.file)) {
        throw new Refusal('no_such_plan', `The plan is outside ${cwd}. Refine it with the improve command.`);
      }
      recordAdmission(project, admission);
    };

  return {
    async openRefinement(input: unknown, execution: string) {
      const admit = fromTemporal(input, refineOptions, admitExecPlan);
      const opened = await openRecord<RefineStatus>(dependencies, 'refine', execution, admit);
      const { unattended, skip } = execPlan().spec;
      return { ...opened, unattended, skip };
    },
    improveExecPlan: (turn: Turn) => improveExecPlan(execPlan(), turn),
    saveExecPlan: async () => saveExecPlan(execPlan()),

    async openConvergence(input: unknown, execution: string) {
      const admit = fromTemporal(input, convergeOptions, admitConverge);
      const opened = await openRecord<ConvergeStatus>(dependencies, 'converge', execution, admit);
      return { ...opened, policy: convergence().spec.policy };
    },
    convergePass: (turn: Turn, iteration: number) => runPass(convergence(), turn, iteration),
    lockAnswer: async (iteration: number, answer: string | null) => lockAnswer(convergence(), iteration, answer),
    writeBestPlan: async (iteration: number, halt: Halt) => writeBestPlan(convergence(), iteration, halt),

    async openConsultation(execution: string) {
      const opened = await openRecord<ConsultStatus>(dependencies, 'consult', execution, () => {
        throw new Refusal('refused', 'A consultation is started by "improve scout" or "improve review".');
      });
      return { ...opened, unattended: consultation().spec.unattended };
    },
    consult: (turn: Turn) => consult(consultation(), turn),
  };
}
