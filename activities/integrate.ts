import * as z from 'zod';
import { Refusal } from '../src/base/errors.js';
import { validate } from '../src/base/validate.js';
import { openProject, requireRegistered } from '../src/engine/project.js';
import { admitIntegration, type IntegrationSpec } from '../src/features/integrate/admit.js';
import { combinationOf, mergeMembers } from '../src/features/integrate/merge.js';
import { runOptions } from '../src/model/options.js';
import type { IntegrationStatus } from '../src/model/status/integrate.js';
import { RunRecord } from '../src/system/store/records.js';
import { blameFor, findCulprit } from '../src/work/combine/blame.js';
import { checkCombined } from '../src/work/combine/gates.js';
import { currentContext, type Dependencies } from './dependencies.js';
import { openRecord, workInput } from './opening.js';

const integrateInput = workInput
  .extend({ ids: z.array(z.string().min(1)).min(1), base: runOptions.shape.base })
  .strict();

export function createIntegrateActivities(dependencies: Dependencies) {
  const { home, env } = dependencies;
  const integration = () => currentContext<IntegrationSpec>(dependencies);

  async function admitFromTemporal(id: string, input: unknown): Promise<void> {
    const { repository, ids, base } = validate(integrateInput, input, 'The workflow input');
    const project = await openProject({ home, env }, requireRegistered(home, repository), base, { isNamed: false });
    const sources = ids.map((source) => {
      const status = new RunRecord(home, source).status();
      if (status) return status;
      throw new Refusal(
        'no_such_run',
        `This worker has no record of ${source}. Give the whole id of a batch or a run.`,
      );
    });
    await admitIntegration(project, id, sources);
  }

  return {
    openIntegration: (input: unknown, execution: string) =>
      openRecord<IntegrationStatus>(dependencies, 'integration', execution, (id) => admitFromTemporal(id, input)),
    mergeCheckpoints: () => mergeMembers(integration()),
    async checkCombined() {
      const context = integration();
      const { gates, suspects } = await checkCombined(context, combinationOf(context));
      return { gates, suspects };
    },
    async blameGate(member: number, gate: number) {
      const context = integration();
      return blameFor(await findCulprit(context, combinationOf(context), Number(member), Number(gate)));
    },
  };
}
