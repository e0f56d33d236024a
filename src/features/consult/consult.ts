import { statSync } from 'node:fs';
import * as z from 'zod';
import { makeFolder, writeAtomically } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { digest } from '../../engine/agent.js';
import type { StepContext } from '../../engine/context.js';
import { guidance } from '../../engine/guidance.js';
import { askAboutTree, type PinnedSpec } from '../../engine/pinned-tree.js';
import { quote, quoteDiff, renderPrompt } from '../../engine/prompts.js';
import { approves, reviewReply } from '../../model/replies.js';
import type { Consultant, ConsultStatus } from '../../model/status/consult.js';
import type { AgentResult, Turn } from '../../model/turn.js';
import { keptPatch } from '../../system/git/diff.js';

const MAX_FINDINGS = 40;

const finding = reviewReply.shape.findings.element.omit({ survived: true });
const replySchema = reviewReply.extend({ findings: z.array(finding) });

export interface ConsultSpec extends PinnedSpec {
  consultant: Consultant;
  dossier: string;
  unattended: boolean;
}

export type Opinion = Pick<ConsultStatus, 'verdict' | 'findings'> & { omitted: number };

export async function consult(context: StepContext<ConsultSpec>, turn: Turn): Promise<AgentResult<Opinion>> {
  const { consultant, dossier } = context.spec;
  const result = await askAboutTree(context, turn, {
    role: consultant === 'scout' ? 'scout' : `${consultant} reviewer`,
    readable: [makeFolder(context.record.path('change'))],
    schema: replySchema,
    prompt: async () =>
      renderPrompt(`consult/${consultant}`, {
        guidance: await guidance(context),
        dossier: quote('dossier', dossier),
        diff: await describeChange(context),
      }),
  });
  return digest(result, (reply): Opinion => {
    const gravity = ({ severity }: z.infer<typeof finding>): number => finding.shape.severity.options.indexOf(severity);
    const findings = reply.findings.toSorted((a, b) => gravity(a) - gravity(b));
    return {
      verdict: approves(reviewReply.parse(reply)) ? 'APPROVE' : 'NEEDS_REVISION',
      findings: findings.slice(0, MAX_FINDINGS).map(({ file, problem, fix, ...rest }) => ({
        ...rest,
        file: file ? safeText(context, file, 300) : null,
        problem: safeText(context, problem, 1500),
        fix: safeText(context, fix, 600),
      })),
      omitted: Math.max(0, findings.length - MAX_FINDINGS),
    };
  });
}

async function describeChange({ repository, record, spec }: StepContext<ConsultSpec>): Promise<string> {
  const file = record.path('change', 'candidate.diff');
  writeAtomically(file, (await keptPatch(repository, spec.base, spec.tree)).bytes);
  if (statSync(file).size > 0) return (await quoteDiff(file)).text;
  return 'There is none: the tree is that of HEAD. Judge the code that the dossier points to.';
}
