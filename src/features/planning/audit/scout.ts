import { bullets, quote, renderPrompt } from '../../../engine/prompts.js';
import type { AgentResult, Turn } from '../../../model/turn.js';
import { askPlanningAgent, keepNote, planningPrompt, quoteJson, readNote } from '../ask.js';
import { verifyCitations } from '../evidence.js';
import { describeBacklog } from '../folder.js';
import { noteSecrets, secretPlaces } from '../secrets.js';
import { auditOf, type PlanningContext } from '../spec.js';
import { describeRejections } from './memory.js';
import { describeSubject } from './recon.js';
import { type ScoutReport, scoutReply } from './replies.js';
import type { ScoutTask } from './share-out.js';

const MAX_LEADS = 15;
const MAX_CITATIONS = 6;

/** One scout on one beat. It returns how many leads it has. */
export function scout(context: PlanningContext, turn: Turn, index: number): Promise<AgentResult<number>> {
  return askPlanningAgent(context, turn, {
    role: 'audit scout',
    schema: scoutReply,
    prompt: () => scoutPrompt(context, index),
    async keep({ findings, notAudited }, secrets) {
      const leads = findings
        .slice(0, MAX_LEADS)
        .map((lead) => ({ ...lead, evidence: lead.evidence.slice(0, MAX_CITATIONS) }));
      const exposed = leads.flatMap(({ exposesSecret, evidence }) => (exposesSecret ? evidence.slice(0, 1) : []));
      const { verified } = await verifyCitations(context, exposed, secrets);
      noteSecrets(
        context,
        reportName(index),
        verified.map(({ file, line }) => ({ file, line, type: null })),
      );
      const unread = findings.length - leads.length;
      const cut = unread ? [`${unread} leads beyond the ${MAX_LEADS} that one scout may report.`] : [];
      keepNote(context, reportName(index), {
        findings: leads,
        notAudited: [...cut, ...notAudited],
      } satisfies ScoutReport);
      return leads.length;
    },
  });
}

export function reportName(index: number): string {
  return `scouts/${Number(index) + 1}`;
}

async function scoutPrompt(context: PlanningContext, index: number): Promise<string> {
  const tasks = readNote<ScoutTask[]>(context, 'beats');
  const { categories, areas } = tasks[index] as ScoutTask;
  const takesTheRest = areas[0] === tasks[0]?.areas[0];
  const suspects = secretPlaces(context).flatMap(({ file, line, type }) => (type ? `${file}:${line} (${type})` : []));
  return planningPrompt(context, 'scout', {
    subject: await describeSubject(context),
    depth: renderPrompt(`advisor/depths/${auditOf(context).depth}`, {}),
    areas: areas.length
      ? `Other scouts have the other packages. Yours are these${takesTheRest ? ', and whatever lies in no package of the survey' : ''}:\n\n${quote('areas', bullets(areas))}`
      : 'No part of the code is closed to you.',
    playbook: categories
      .map((name) =>
        renderPrompt(`advisor/playbook/${name}`, { suspects: quote('places', bullets(suspects.slice(0, 40))) }),
      )
      .join('\n\n'),
    recon: quoteJson('survey', readNote(context, 'recon')),
    backlog: describeBacklog(context),
    rejected: describeRejections(context),
    most: String(MAX_LEADS),
  });
}
