import { countOf } from '../src/base/text/plain.js';
import type { WorkInput } from '../src/model/inputs.js';
import type { ConsultStatus } from '../src/model/status/consult.js';
import { open } from './activities.js';
import { Agents, inconclusiveAs } from './agents.js';
import { type Ending, Session } from './session.js';

/** One read-only agent on one tree. Whatever its verdict, the outcome is DONE: an opinion approves nothing. */
export async function consultTree(input: WorkInput): Promise<ConsultStatus> {
  const opened = await open(input, (activities, execution) => activities.openConsultation(execution));
  const session = new Session(opened);
  const { consultant } = opened.status;

  return session.conclude(async (): Promise<Ending> => {
    session.enter(consultant === 'scout' ? 'scouting' : 'reviewing');
    const answer = await new Agents(session, opened.unattended).askOne({
      summary: consultant === 'scout' ? 'Scout' : `Review for ${consultant}`,
      name: consultant,
      reasons: inconclusiveAs('review_inconclusive'),
      start: (activities, turn) => activities.consult(turn),
    });
    if (!('reply' in answer)) return answer;

    const { omitted, ...opinion } = answer.reply;
    session.note(opinion);
    if (omitted) session.warn([`The list leaves out ${countOf(omitted, 'lesser finding')}. "improve logs" has all.`]);
    return { outcome: 'DONE', reason: null, detail: null };
  });
}
