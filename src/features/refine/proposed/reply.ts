import * as z from 'zod';

const finding = z.object({
  id: z.string(),
  lens: z.string(),
  type: z.enum(['error', 'risk', 'preference']),
  severity: z.enum(['high', 'medium', 'low']),
  section: z.string(),
  problem: z.string(),
  decision: z.string(),
  status: z.enum(['open', 'resolved', 'mitigated', 'accepted', 'withdrawn']),
  probability: z.string().nullable(),
  impact: z.string().nullable(),
  trigger: z.string().nullable(),
});

const removal = z.object({ quote: z.string(), harmIfKept: z.string(), benefit: z.string() });

/** There is no field for "converged": code decides that. */
export const passReply = z.object({
  nonce: z.string(),
  sections: z.array(z.object({ name: z.string(), body: z.string() })),
  removals: z.array(removal),
  rewriteJustification: z.string().nullable(),
  whatWeDid: z.string(),
  targetOutcome: z.string(),
  change: z.string(),
  evidence: z.string(),
  critique: z.object({ feasibility: z.string(), operability: z.string(), risk: z.string() }),
  findings: z.array(finding),
  press: z
    .object({
      sections: z.array(z.object({ name: z.string(), checked: z.string() })),
      readyBecause: z.string(),
      minorConcerns: z.array(z.string()),
    })
    .nullable(),
  addition: z.object({ decisionId: z.string(), summary: z.string() }).nullable(),
  question: z
    .object({ text: z.string(), options: z.array(z.string()), recommended: z.string(), blocking: z.boolean() })
    .nullable(),
});

export type PassReply = z.infer<typeof passReply>;
export type PlanFinding = z.infer<typeof finding>;
export type Removal = z.infer<typeof removal>;
