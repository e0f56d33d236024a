import * as z from 'zod';
import { CATEGORIES } from '../../../model/audit-arguments.js';
import { LANES } from '../../../model/options.js';
import { EFFORTS, LEVELS } from '../../../model/status/planning.js';
import { citation } from '../evidence.js';

export const PRIORITIES = ['P0', 'P1', 'P2', 'P3'] as const;

const check = z.object({
  command: z.string(),
  expect: z.enum(['EXIT_ZERO', 'NO_OUTPUT', 'PRINTS']),
  text: z.string().nullable(),
});

const draft = z.object({
  title: z.string(),
  category: z.enum(CATEGORIES),
  priority: z.enum(PRIORITIES),
  effort: z.enum(EFFORTS),
  risk: z.enum(LEVELS),
  lane: z.enum(LANES),
  laneReason: z.string(),
  sensitive: z.boolean(),
  why: z.string(),
  excerpts: z.array(citation.extend({ note: z.string() })),
  conventions: z.array(z.string()),
  setup: z.array(z.string()),
  launcher: z.array(z.string()),
  probes: z.array(z.object({ argv: z.array(z.string()), timeoutSeconds: z.int() })),
  inScope: z.array(z.object({ path: z.string(), action: z.enum(['modify', 'create', 'delete']) })),
  outOfScope: z.array(z.object({ path: z.string(), why: z.string() })),
  steps: z.array(z.object({ title: z.string(), change: z.string(), code: z.string().nullable(), verify: z.string() })),
  testPlan: z.string().default(''),
  checks: z.array(check),
  acceptance: z.array(z.string()),
  stopConditions: z.array(z.string()),
  maintenance: z.string().default(''),
  departures: z.array(z.object({ anchor: z.string(), why: z.string() })),
});

export const plannerReply = z
  .object({ nonce: z.string(), blocked: z.string().nullable(), plan: draft.nullable() })
  .refine(({ blocked, plan }) => plan !== null || !!blocked?.trim(), {
    path: ['plan'],
    error: 'give `plan` or `blocked`',
  });

const corrections = Object.fromEntries(
  Object.entries<z.ZodType>(draft.shape).map(([name, field]) => [name, field.nullable().default(null)]),
);

/** A later draft gives only the fields that change, so that what was right cannot go wrong. */
export const correctionReply = z.object({
  nonce: z.string(),
  blocked: z.string().nullable(),
  plan: z.object(corrections).nullable(),
});

export function corrected(earlier: Draft | null, given: object | null): Draft {
  const changes = Object.entries(given ?? {}).filter(([, value]) => value !== null);
  return draft.parse({ ...earlier, ...Object.fromEntries(changes) });
}

/** A plan as a model gives it. Only code turns it into Markdown. */
export type Draft = z.infer<typeof draft>;
