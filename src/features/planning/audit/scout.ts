import type { AgentResult, Turn } from '../../../engine/agent.js';
import { bullets, quote, renderPrompt } from '../../../engine/prompts.js';
import { advisorPrompt, consult, keepNote, quoteJson, readNote } from '../ask.js';
import { verify } from '../evidence.js';
import { describeBacklog } from '../folder.js';
import { noteSecrets, secretPlaces } from '../secrets.js';
import { type AdvisorRun, auditOf } from '../spec.js';
import type { Beat } from './beats.js';
import { describeRejections } from './memory.js';
import { describeSubject } from './recon.js';
import { type ScoutReport, scoutReply } from './replies.js';

const MAX_LEADS = 15;
const MAX_CITATIONS = 6;

/** One scout on one beat. It returns how many leads it has. */
export function scout(run: AdvisorRun, turn: Turn, index: number): Promise<AgentResult<number>> {
  return consult(run, turn, {
    role: 'audit scout',
    schema: scoutReply,
    prompt: () => scoutPrompt(run, index),
    async keep({ findings, notAudited }, secrets) {
      const leads = findings
        .slice(0, MAX_LEADS)
        .map((lead) => ({ ...lead, evidence: lead.evidence.slice(0, MAX_CITATIONS) }));
      const exposed = leads.flatMap(({ exposesSecret, evidence }) => (exposesSecret ? evidence.slice(0, 1) : []));
      const { verified } = await verify(run, exposed, secrets);
      noteSecrets(
        run,
        reportName(index),
        verified.map(({ file, line }) => ({ file, line, type: null })),
      );
      const unread = findings.length - leads.length;
      const cut = unread ? [`${unread} leads beyond the ${MAX_LEADS} that one scout may report.`] : [];
      keepNote(run, reportName(index), { findings: leads, notAudited: [...cut, ...notAudited] } satisfies ScoutReport);
      return leads.length;
    },
  });
}

export function reportName(index: number): string {
  return `scouts/${Number(index) + 1}`;
}

async function scoutPrompt(run: AdvisorRun, index: number): Promise<string> {
  const beats = readNote<Beat[]>(run, 'beats');
  const { categories, areas } = beats[index] as Beat;
  const takesTheRest = areas[0] === beats[0]?.areas[0];
  const suspects = secretPlaces(run).flatMap(({ file, line, type }) => (type ? `${file}:${line} (${type})` : []));
  return advisorPrompt(run, 'scout', {
    subject: await describeSubject(run),
    depth: renderPrompt(`advisor/depths/${auditOf(run).depth}`, {}),
    areas: areas.length
      ? `Other scouts have the other packages. Yours are these${takesTheRest ? ', and whatever lies in no package of the survey' : ''}:\n\n${quote('areas', bullets(areas))}`
      : 'No part of the code is closed to you.',
    playbook: categories
      .map((name) =>
        renderPrompt(`advisor/playbook/${name}`, { suspects: quote('places', bullets(suspects.slice(0, 40))) }),
      )
      .join('\n\n'),
    recon: quoteJson('survey', readNote(run, 'recon')),
    backlog: describeBacklog(run),
    rejected: describeRejections(run),
    most: String(MAX_LEADS),
  });
}
