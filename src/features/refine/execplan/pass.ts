import { basename, join, relative, resolve } from 'node:path';
import * as z from 'zod';
import { entryAt, isInside, readSlice, realPathOrNull } from '../../../base/files.js';
import { sha256 } from '../../../base/ids.js';
import { safeText } from '../../../base/safe-text.js';
import { oneLine, plainWords } from '../../../base/text/plain.js';
import { digest } from '../../../engine/agent.js';
import { sidePath } from '../../../engine/checkouts.js';
import type { StepContext } from '../../../engine/context.js';
import { guidance } from '../../../engine/guidance.js';
import { askAboutTree } from '../../../engine/pinned-tree.js';
import { bullets, quote, renderPrompt } from '../../../engine/prompts.js';
import { turnAfter } from '../../../engine/turn.js';
import type { RefineStatus, Report } from '../../../model/status/refine.js';
import type { AgentResult, Turn } from '../../../model/turn.js';
import { readPlan } from '../../../plan/read.js';
import { cleanNewLines, installRefined, keepRefined } from '../plan-file.js';
import type { ExecPlanSpec } from './admit.js';
import { applyEdits, type Edit, type Edited, editSchema } from './edits.js';
import { livingPins } from './living.js';
import { isFile, stampMeta } from './work-item.js';

const MAX_EVIDENCE_BYTES = 8 * 1024 * 1024;
const MAX_REPORT_LINES = 30;
/** The most that a pass can be worth if it proposes no edit. */
const UNCHANGED_SCORE = 3;

const replySchema = z.object({
  nonce: z.string(),
  edits: z.array(editSchema),
  flagged: z.array(z.string()),
  score: z.int().min(0).max(10),
  reason: z.string(),
});

const REFINER = { role: 'plan refiner', schema: replySchema, mayRestate: true };

type ExecPlanContext = StepContext<ExecPlanSpec>;

/** The one pass. Its new text goes to the record; `saveExecPlan` puts it in place. */
export async function improveExecPlan(
  context: ExecPlanContext,
  turn: Turn,
): Promise<AgentResult<Pick<RefineStatus, 'report' | 'textHash'>>> {
  const original = context.spec.source.text;
  const briefing = (): Promise<string> => promptFor(context, sidePath(context, 'clean'));
  const result = await askAboutTree(context, turn, { ...REFINER, prompt: briefing });
  const digested = await digest(result, async (reply, job) => {
    const first = applyEdits(original, reply.edits, (file) => readEvidence(context, file));
    const again = first.refused.length ? await turnAfter(context, turn, 'corrections', job) : null;
    const { edited, flagged } = again
      ? await withCorrections(context, again, first, briefing)
      : { edited: first, flagged: [] };
    const text = cleanNewLines(context, edited.text);
    if (edited.applied.length) keepRefined(context, text, livingPins(original, text));
    const all = { ...reply, flagged: [...new Set([...reply.flagged, ...flagged])] };
    const isSkip = !edited.applied.length && !edited.refused.length && !all.flagged.length;
    return { report: isSkip ? null : reportOf(context, all, edited), textHash: sha256(text) };
  });
  return { ...digested, usage: context.record.usage() };
}

/** Asks once more, on the same thread, for the refused edits alone. What is not corrected stays refused. */
async function withCorrections(
  context: ExecPlanContext,
  turn: Turn,
  first: Edited,
  briefing: () => Promise<string>,
): Promise<{ edited: Edited; flagged: string[] }> {
  const listed = JSON.stringify(
    first.refused.map(({ edit, why }) => ({ ...edit, refusedBecause: why })),
    null,
    1,
  );
  const prompt = (): string => renderPrompt('refine/corrections', { refused: quote('refused', listed) });
  const result = await askAboutTree(context, turn, { ...REFINER, mayRestate: false, briefing, prompt });
  if (!('reply' in result)) return { edited: first, flagged: [] };

  const isMade = (edit: Edit): boolean =>
    first.applied.some(({ find, replace }) => find === edit.find && replace === edit.replace);
  const edits = result.reply.edits.filter((edit) => !isMade(edit));
  const second = applyEdits(first.text, edits, (file) => readEvidence(context, file));
  const summaries = new Set(edits.map(({ summary }) => plainWords(summary)));
  const unanswered = first.refused.filter(({ edit }) => !summaries.has(plainWords(edit.summary)));
  const refused = [...second.refused, ...unanswered.slice(0, Math.max(0, first.refused.length - edits.length))];
  return {
    edited: { ...second, applied: [...first.applied, ...second.applied], refused },
    flagged: result.reply.flagged,
  };
}

export function saveExecPlan(context: ExecPlanContext): { savedAt: string | null; warnings: string[] } {
  const { source, item } = context.spec;
  const savedAt = installRefined(context);
  if (!item || (savedAt && savedAt !== source.file) || stampMeta(item, context.record.name)) {
    return { savedAt, warnings: [] };
  }
  return { savedAt, warnings: [`${join(item, 'meta.json')} is no longer readable, so it was not updated.`] };
}

async function promptFor(context: ExecPlanContext, checkout: string): Promise<string> {
  const { source, briefs } = context.spec;
  const { plan } = readPlan(Buffer.from(source.text), source.file);
  const paths = plan.namedPaths
    .slice(0, 200)
    .map((path) => `${path}${entryAt(join(checkout, path)) ? '' : ' (not in the checkout)'}`);
  const briefings = Object.entries(briefs).map(([name, text]) => `### ${name}\n\n${quote('brief', text)}`);
  return renderPrompt('refine/execplan', {
    guidance: await guidance(context),
    briefs: briefings.join('\n\n') || 'There are none.',
    paths: quote('paths', bullets(paths)),
    commands: quote('commands', bullets(plan.gates.map(({ command }) => command))),
    plan: quote('plan', source.text),
  });
}

/** A file of the checkout, or one of the briefs. The plan is no evidence for itself. */
function readEvidence(context: ExecPlanContext, cited: string): string | null {
  const { briefs, source, repository } = context.spec;
  const checkout = sidePath(context, 'clean');
  const file = cited.includes('\0') ? null : realPathOrNull(resolve(checkout, cited.replace(/:\d+(?:-\d+)?$/, '')));
  const brief = Object.entries(briefs).find(([name]) => name === basename(cited))?.[1] ?? null;
  const isPlan = file === join(checkout, relative(repository.root, source.file));
  if (!file || isPlan || !isInside(checkout, file) || !isFile(file)) return brief;
  return readSlice(file, 0, MAX_EVIDENCE_BYTES).toString();
}

function reportOf(context: ExecPlanContext, reply: z.infer<typeof replySchema>, { applied, refused }: Edited): Report {
  const line = (text: string): string => oneLine(safeText(context, text, 2000), 500);
  const bounded = (lines: string[]): string[] => [
    ...lines.slice(0, MAX_REPORT_LINES).map(line),
    ...(lines.length > MAX_REPORT_LINES ? [`and ${lines.length - MAX_REPORT_LINES} more`] : []),
  ];
  const made = (kind: Edit['kind']): string[] =>
    bounded(applied.filter((edit) => edit.kind === kind).map((edit) => `${edit.summary} (${edit.evidence.file})`));
  return {
    fixed: made('fixed'),
    added: made('added'),
    strengthened: made('strengthened'),
    flagged: bounded([...reply.flagged, ...refused.map(({ edit, why }) => `Not applied, as ${why}: ${edit.summary}`)]),
    notApplied: refused.length,
    score: applied.length || refused.length ? reply.score : Math.min(reply.score, UNCHANGED_SCORE),
    reason: line(reply.reason) || 'no reason was given',
  };
}
