import type { AgentResult, Turn } from '../../../engine/agent.js';
import { advisorPrompt, consult, keepNote, quoteJson, readNote } from '../ask.js';
import { verify } from '../evidence.js';
import { describeBacklog } from '../folder.js';
import type { AdvisorRun } from '../spec.js';
import { describeRejections } from './memory.js';
import { type Ruling, vetterReply } from './replies.js';
import type { Sifted } from './sift.js';

/** A second reader rules on every lead. It returns how many it kept. */
export function vet(run: AdvisorRun, turn: Turn): Promise<AgentResult<number>> {
  const { leads } = readNote<Sifted>(run, 'leads');
  return consult(run, turn, {
    role: 'vetter',
    schema: vetterReply(leads.length),
    prompt: () =>
      advisorPrompt(run, 'vet', {
        leads: quoteJson(
          'leads',
          leads.map((lead, index) => ({ number: index + 1, ...lead })),
        ),
        recon: quoteJson('survey', readNote(run, 'recon')),
        backlog: describeBacklog(run),
        rejected: describeRejections(run),
      }),
    async keep(reply, secrets) {
      const rulings: Ruling[] = [];
      for (const ruling of reply.rulings.toSorted((a, b) => a.number - b.number)) {
        const { verified } = await verify(run, ruling.betterEvidence.slice(0, 6), secrets);
        rulings.push({ ...ruling, betterEvidence: verified });
      }
      keepNote(run, 'rulings', rulings);
      return rulings.filter(({ verdict }) => verdict === 'KEEP').length;
    },
  });
}
