import { readChoice, topFindings } from '../../src/features/planning/choice.js';
import { commandFor } from '../../src/model/moves.js';
import type { Audit, Choice } from '../../src/model/status/planning.js';
import { summaryOf } from '../../src/model/web-ui-text.js';
import { inconclusiveAs } from '../agents.js';
import type { Planning, Step } from './session.js';

const reasons = inconclusiveAs('audit_inconclusive');

export async function investigate(planning: Planning): Step {
  const { session } = planning;
  session.enter('surveying');
  const tasks = await planning
    .agents()
    .askOne({ summary: 'Recon', name: 'recon', reasons, start: (on, turn) => on.surveyRepository(turn) });
  if ('outcome' in tasks) return tasks;

  session.enter('scouting');
  const scouts = await planning.agents().ask(
    tasks.reply.map((task, index) => ({
      summary: `Scout: ${summaryOf(task)}`,
      name: 'scout',
      reasons,
      start: (on, turn) => on.scoutBeat(turn, index),
    })),
  );
  // What a failed scout should have covered is reported as not audited. The others' work is not lost with it.
  if (scouts.ending && !scouts.answers.some(Boolean)) return scouts.ending;
  if (scouts.ending?.detail) session.warn([scouts.ending.detail]);

  session.enter('vetting');
  if (await session.step('Check the evidence', (on) => on.siftLeads())) {
    const vetted = await planning
      .agents()
      .askOne({ summary: 'Vetter', name: 'vetter', reasons, start: (on, turn) => on.vetLeads(turn) });
    if ('outcome' in vetted) {
      return { ...vetted, detail: `${vetted.detail} The unvetted leads are in ${planning.folder}/leads.json.` };
    }
  }
  session.note({ audit: await session.step('Rank the findings', (on) => on.rankFindings()) });
  return undefined;
}

export async function choose(planning: Planning): Step {
  const { session } = planning;
  const audit = session.status.audit as Audit;
  if (!audit.findings.length) return { outcome: 'DONE', reason: null, detail: 'The audit found nothing worth doing.' };

  session.enter('choosing');
  const choice = await askForChoice(planning, audit);
  session.note({ choice, plans: await session.step('Brief the planners', (on) => on.assignFindings(choice.numbers)) });
  return choice.numbers.length ? undefined : { outcome: 'DONE', reason: null, detail: 'No finding was chosen.' };
}

async function askForChoice(planning: Planning, audit: Audit): Promise<Choice> {
  const { session, policy } = planning;
  const top = topFindings(audit);
  const question = `Which findings should become plans? Answer with numbers, top, all or none: ${commandFor('answer', session.status.id)} ${top.join(',') || 1}`;

  let answer: string | undefined = policy.choose ?? undefined;
  if (answer === undefined && planning.attended) {
    const detail = `${question}\nWith no answer, it plans ${top.join(', ') || 'nothing'}.`;
    const timeoutMs = policy.waitMinutes * 60_000;
    answer = (await session.wait({ outcome: 'INCONCLUSIVE', reason: 'choice', detail }, ['answer'], { timeoutMs }))
      ?.text;
    planning.attended = answer !== undefined;
  }
  while (answer !== undefined) {
    const read = readChoice(answer, audit);
    if ('numbers' in read) return { ...read, by: 'person' };
    // Someone wants other than the default, so no deadline brings it on.
    const detail = `${read.fault} ${question}`;
    answer = (await session.wait({ outcome: 'INCONCLUSIVE', reason: 'choice', detail }, ['answer'], { quietly: true }))
      ?.text;
  }
  return { numbers: top, by: 'default' };
}
