import { listOf, oneLine } from '../../../base/text/plain.js';
import { bullets, quote } from '../../../engine/prompts.js';
import type { AgentResult, Turn } from '../../../model/turn.js';
import { gateFrom } from '../../../plan/gates/declared.js';
import { commandLineOf } from '../../../plan/gates/gate.js';
import { changedPaths } from '../../../system/git/diff.js';
import { recentSubjects } from '../../../system/git/history.js';
import { filesAt } from '../../../system/git/repository.js';
import { askPlanningAgent, keepNote, planningPrompt } from '../ask.js';
import { repositoryPath, verifyCitations } from '../evidence.js';
import { auditOf, type PlanningContext } from '../spec.js';
import { type Recon, reconReply } from './replies.js';
import { describeTask, shareOut } from './share-out.js';

const MAX_AREAS = 64;
const MAX_TRADEOFFS = 40;

/** Learns the repository once for all who follow, and returns what each scout is to cover. */
export function recon(context: PlanningContext, turn: Turn): Promise<AgentResult<string[]>> {
  const { repository, spec } = context;
  return askPlanningAgent(context, turn, {
    role: 'surveyor',
    schema: reconReply,
    prompt: async () =>
      planningPrompt(context, 'recon', {
        subject: await describeSubject(context),
        history: quote('history', await recentSubjects(repository, spec.base, 30)),
        gates: quote('commands', bullets(spec.settings.gates.map((gate) => commandLineOf(gateFrom(gate))))),
      }),
    async keep({ nonce: _, ...reply }, secrets) {
      const files = await subjectFiles(context);
      const areas = reply.areas.slice(0, MAX_AREAS).flatMap(({ path, purpose }) => {
        const folder = repositoryPath(path)?.replace(/\/$/, '');
        return folder && files.some((file) => `${file}/`.startsWith(`${folder}/`)) ? [{ path: folder, purpose }] : [];
      });
      // A trade-off silences findings, so it must be one that the repository really states.
      const claimed = reply.tradeoffs.slice(0, MAX_TRADEOFFS).map(({ decision, source }) => ({ ...source, decision }));
      const { verified } = await verifyCitations(context, claimed, secrets);
      const tradeoffs = verified.map(({ decision, ...source }) => ({ decision, source }));
      keepNote(context, 'recon', { ...reply, areas, tradeoffs } satisfies Recon);

      const tasks = shareOut(auditOf(context), [...new Set(areas.map(({ path }) => path))], files.length);
      keepNote(context, 'beats', tasks);
      return tasks.map((task) => oneLine(describeTask(task)));
    },
  });
}

export async function describeSubject(context: PlanningContext): Promise<string> {
  const { since } = auditOf(context);
  if (!since) return 'The audit is of the whole repository, as your current directory holds it.';
  const files = (await subjectFiles(context)).map((path) => JSON.stringify(path));
  return [
    `The audit is of one branch. \`git diff ${since} HEAD\` shows it. Only the files that it changes, and the code that uses them, are in question.`,
    'Where the branch causes a fault, cite the changed line that does, even if the harm shows elsewhere.',
    quote('files', listOf(files, 500)),
  ].join('\n\n');
}

function subjectFiles(context: PlanningContext): Promise<string[]> {
  const { since } = auditOf(context);
  return since
    ? changedPaths(context.repository, since, context.spec.base)
    : filesAt(context.repository, context.spec.base);
}
