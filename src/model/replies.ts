import * as z from 'zod';

export const MAX_REPORT_BYTES = 64 * 1024;

export const executorReport = z.object({
  status: z.enum(['COMPLETE', 'STOPPED']),
  steps: z.array(z.string()),
  stoppedBecause: z.string().nullable(),
  filesChanged: z.array(z.string()),
  notes: z.array(z.string()),
  extraPaths: z.array(z.object({ path: z.string(), why: z.string() })).default([]),
  skipped: z.array(z.string()).default([]),
  title: z.string().default(''),
  description: z.string().default(''),
  replies: z.array(z.object({ number: z.int(), text: z.string() })).default([]),
});

const finding = z.object({
  severity: z.enum(['BLOCKER', 'MAJOR', 'MINOR']),
  file: z.string().nullable(),
  line: z.int().nullable(),
  problem: z.string(),
  fix: z.string(),
  survived: z.boolean().default(false),
});

export const reviewReply = z.object({
  nonce: z.string(),
  verdict: z.enum(['APPROVE', 'NEEDS_REVISION']),
  findings: z.array(finding),
});

/** A review of a change, whose findings can be run. */
export const criticReply = reviewReply.extend({
  findings: z.array(finding.extend({ script: z.string().nullable().default(null) })),
});

export const advisorReply = criticReply.extend({
  paths: z.array(z.object({ path: z.string(), needed: z.boolean() })).default([]),
  criteria: z
    .array(z.object({ number: z.int(), verdict: z.enum(['MET', 'UNMET', 'NEEDS_PERSON']), evidence: z.string() }))
    .default([]),
});

export type AdvisorReply = z.infer<typeof advisorReply>;
export type CriticReply = z.infer<typeof criticReply>;
export type Objection = CriticReply['findings'][number];
export type ExecutorReport = z.infer<typeof executorReport>;
export type ReviewReply = z.infer<typeof reviewReply>;

/** A serious finding outweighs the verdict field. */
export function approves({ verdict, findings }: ReviewReply): boolean {
  return verdict === 'APPROVE' && findings.every(({ severity }) => severity === 'MINOR');
}

export interface ReplyRules<T> {
  schema: z.ZodType<T>;
  nonce: string | null;
  maxBytes?: number;
}

export interface ReplyFault {
  /** Words that follow "The critic". */
  fault: string;
  /** Whether only the form is wrong. */
  isSlip?: boolean;
}

/** Fails closed: an agent CLI may pass the schema to the provider and enforce nothing. */
export function parseReply<T>(message: string | null, rules: ReplyRules<T>): { reply: T } | ReplyFault {
  const { schema, nonce, maxBytes = MAX_REPORT_BYTES } = rules;
  if (message === null) return { fault: 'ended without a reply' };
  if (Buffer.byteLength(message) > maxBytes) return { fault: `replied with more than ${maxBytes / 1024} KiB` };
  let value: unknown;
  try {
    value = JSON.parse(message);
  } catch {
    return { fault: 'replied with something other than JSON', isSlip: true };
  }
  const parsed = schema.safeParse(value);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    return { fault: `replied in the wrong shape, at "${issue?.path.join('.')}" (${issue?.message})`, isSlip: true };
  }
  if (nonce !== null && !z.object({ nonce: z.literal(nonce) }).safeParse(value).success) {
    return { fault: 'replied with the wrong nonce' };
  }
  return { reply: parsed.data };
}

/** Providers want a strict schema: every property required, no others allowed, no defaults. */
export function providerSchema(schema: z.ZodType): string {
  const { $schema: _, ...strict } = z.toJSONSchema(schema, {
    override: ({ jsonSchema }) => {
      delete jsonSchema.default;
    },
  });
  return JSON.stringify(strict);
}
