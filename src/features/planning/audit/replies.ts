import * as z from 'zod';
import { CATEGORIES } from '../../../model/audit-arguments.js';
import { EFFORTS, LEVELS } from '../../../model/status/planning.js';
import { citation } from '../evidence.js';

const rating = {
  impact: z.enum(LEVELS),
  effort: z.enum(EFFORTS),
  risk: z.enum(LEVELS),
  confidence: z.enum(LEVELS),
};

export const reconReply = z.object({
  nonce: z.string(),
  summary: z.string(),
  areas: z.array(z.object({ path: z.string(), purpose: z.string() })),
  hotspots: z.array(z.string()),
  setup: z.array(z.string()),
  gates: z.array(z.object({ command: z.string(), appliesTo: z.string() })),
  conventions: z.array(z.string()),
  tradeoffs: z.array(z.object({ decision: z.string(), source: citation })),
});

export const scoutReply = z.object({
  nonce: z.string(),
  findings: z.array(
    z.object({
      title: z.string(),
      category: z.enum(CATEGORIES),
      evidence: z.array(citation),
      consequence: z.string(),
      fix: z.string(),
      ...rating,
      exposesSecret: z.boolean(),
    }),
  ),
  notAudited: z.array(z.string()),
});

const ruling = z.object({
  number: z.int(),
  verdict: z.enum(['KEEP', 'DUPLICATE', 'BY_DESIGN', 'WRONG', 'NOT_WORTH_DOING']),
  reason: z.string(),
  ...rating,
  betterEvidence: z.array(citation),
  needs: z.array(z.int()),
});

/** A reply that passes over a finding is malformed: none is kept or lost by silence. */
export function vetterReply(count: number) {
  const rulesOnEach = (rulings: VetterRuling[]): boolean =>
    rulings.length === count &&
    new Set(rulings.map(({ number }) => number).filter((number) => number >= 1 && number <= count)).size === count;
  return z.object({
    nonce: z.string(),
    rulings: z.array(ruling).refine(rulesOnEach, `each of the ${count} leads needs exactly one ruling`),
  });
}

export type Recon = Omit<z.infer<typeof reconReply>, 'nonce'>;
export type ScoutReport = Omit<z.infer<typeof scoutReply>, 'nonce'>;
/** What a scout claims, before it has been vetted. */
export type Lead = ScoutReport['findings'][number];
export type VetterRuling = z.infer<typeof ruling>;
