import { listOf, oneLine } from '../../../base/text/plain.js';
import type { AgentResult, Turn } from '../../../engine/agent.js';
import { bullets, quote } from '../../../engine/prompts.js';
import { changedPaths } from '../../../system/git/diff.js';
import { recentSubjects } from '../../../system/git/history.js';
import { filesAt } from '../../../system/git/repository.js';
import { advisorPrompt, consult, keepNote } from '../ask.js';
import { repositoryPath, verify } from '../evidence.js';
import { type AdvisorRun, auditOf } from '../spec.js';
import { describeBeat, shareOut } from './beats.js';
import { type Recon, reconReply } from './replies.js';

const MAX_AREAS = 64;
const MAX_TRADEOFFS = 40;

/** Learns the repository once for all who follow, and returns what each scout is to cover. */
export function recon(run: AdvisorRun, turn: Turn): Promise<AgentResult<string[]>> {
  const { repository, spec } = run;
  return consult(run, turn, {
    role: 'surveyor',
    schema: reconReply,
    prompt: async () =>
      advisorPrompt(run, 'recon', {
        subject: await describeSubject(run),
        history: quote('history', await recentSubjects(repository, spec.base, 30)),
        gates: quote('commands', bullets(spec.settings.gates)),
      }),
    async keep({ nonce: _, ...reply }, secrets) {
      const files = await subjectFiles(run);
      const areas = reply.areas.slice(0, MAX_AREAS).flatMap(({ path, purpose }) => {
        const folder = repositoryPath(path)?.replace(/\/$/, '');
        return folder && files.some((file) => `${file}/`.startsWith(`${folder}/`)) ? [{ path: folder, purpose }] : [];
      });
      // A trade-off silences findings, so it must be one that the repository really states.
      const claimed = reply.tradeoffs.slice(0, MAX_TRADEOFFS).map(({ decision, source }) => ({ ...source, decision }));
      const { verified } = await verify(run, claimed, secrets);
      const tradeoffs = verified.map(({ decision, ...source }) => ({ decision, source }));
      keepNote(run, 'recon', { ...reply, areas, tradeoffs } satisfies Recon);

      const beats = shareOut(auditOf(run), [...new Set(areas.map(({ path }) => path))], files.length);
      keepNote(run, 'beats', beats);
      return beats.map((beat) => oneLine(describeBeat(beat)));
    },
  });
}

export async function describeSubject(run: AdvisorRun): Promise<string> {
  const { since } = auditOf(run);
  if (!since) return 'The audit is of the whole repository, as your current directory holds it.';
  const files = (await subjectFiles(run)).map((path) => JSON.stringify(path));
  return [
    `The audit is of one branch. \`git diff ${since} HEAD\` shows it. Only the files that it changes, and the code that uses them, are in question.`,
    'Where the branch causes a fault, cite the changed line that does, even if the harm shows elsewhere.',
    quote('files', listOf(files, 500)),
  ].join('\n\n');
}

function subjectFiles(run: AdvisorRun): Promise<string[]> {
  const { since } = auditOf(run);
  return since ? changedPaths(run.repository, since, run.spec.base) : filesAt(run.repository, run.spec.base);
}
