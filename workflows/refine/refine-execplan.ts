import type { RefineOptions } from '../../src/features/refine/options.js';
import type { RefineInput } from '../../src/model/inputs.js';
import type { RefineStatus } from '../../src/model/status/refine.js';
import { open } from '../activities.js';
import { Agents } from '../agents.js';
import { type Ending, Session } from '../session.js';
import { editedMeanwhile, REASONS } from './shared.js';

/** One pass over an ExecPlan: a model proposes edits, and code makes those that the repository bears out. */
export async function refineExecPlan(input: RefineInput<RefineOptions>): Promise<RefineStatus> {
  const opened = await open(input, (activities, execution) => activities.openRefinement(input, execution));
  const session = new Session(opened);

  return session.conclude(async (): Promise<Ending> => {
    if (opened.skip) return { outcome: 'DONE', reason: 'skip', detail: opened.skip };

    session.enter('refining');
    const answer = await new Agents(session, opened.unattended).askOne({
      summary: 'Check the plan against the code',
      name: 'refiner',
      reasons: REASONS,
      start: (activities, turn) => activities.improveExecPlan(turn),
    });
    if (!('reply' in answer)) return answer;

    const { savedAt, warnings } = await session.step('Save the plan', (activities) => activities.saveExecPlan());
    session.note({ ...answer.reply, savedAt });
    session.warn(warnings);
    const { file, report } = session.status;
    if (!report) return { outcome: 'DONE', reason: 'skip', detail: 'The pass found nothing material to improve.' };
    if (savedAt && savedAt !== file) return editedMeanwhile(file, savedAt);
    return { outcome: 'DONE', reason: null, detail: savedAt ? `Rewrote ${file}` : `No edit was made to ${file}` };
  });
}
