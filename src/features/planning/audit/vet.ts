import type { AgentResult, Turn } from '../../../model/turn.js';
import { askPlanningAgent, keepNote, planningPrompt, quoteJson, readNote } from '../ask.js';
import { verifyCitations } from '../evidence.js';
import { describeBacklog } from '../folder.js';
import type { PlanningContext } from '../spec.js';
import { describeRejections } from './memory.js';
import { type VetterRuling, vetterReply } from './replies.js';
import type { Sifted } from './sift.js';

/** A second reader rules on every lead. It returns how many it kept. */
export function vet(context: PlanningContext, turn: Turn): Promise<AgentResult<number>> {
  const { leads } = readNote<Sifted>(context, 'leads');
  return askPlanningAgent(context, turn, {
    role: 'vetter',
    schema: vetterReply(leads.length),
    prompt: () =>
      planningPrompt(context, 'vet', {
        leads: quoteJson(
          'leads',
          leads.map((lead, index) => ({ number: index + 1, ...lead })),
        ),
        recon: quoteJson('survey', readNote(context, 'recon')),
        backlog: describeBacklog(context),
        rejected: describeRejections(context),
      }),
    async keep(reply, secrets) {
      const rulings: VetterRuling[] = [];
      for (const ruling of reply.rulings.toSorted((a, b) => a.number - b.number)) {
        const { verified } = await verifyCitations(context, ruling.betterEvidence.slice(0, 6), secrets);
        rulings.push({ ...ruling, betterEvidence: verified });
      }
      keepNote(context, 'rulings', rulings);
      return rulings.filter(({ verdict }) => verdict === 'KEEP').length;
    },
  });
}
