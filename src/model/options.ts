import { z } from 'zod';
import { GRANTS } from '../engine/context.js';
import { command } from '../system/store/config.js';
import { LANES } from '../system/store/settings.js';

export const grants = z.array(z.enum(GRANTS, 'expected .agents or .codex; .git is never writable'));
export const tokenBudget = z.int('expected a whole number of tokens').positive();

/** What anyone who can reach Temporal may choose. */
export const runOptions = z
  .strictObject({
    lane: z.enum(LANES),
    base: z.string().min(1).max(1024),
    hold: z.boolean(),
    unattended: z.boolean(),
    scrutinize: z.boolean(),
    budget: tokenBudget,
  })
  .partial();

/** What only the owner's own commands may choose. These travel on disk, never through Temporal. */
export const ownerOptions = runOptions.extend({
  setup: z.array(command).optional(),
  grants: grants.optional(),
  again: z.boolean().optional(),
  jobs: z.int().min(1).max(64).optional(),
});

export type RunOptions = z.infer<typeof runOptions>;
export type OwnerOptions = z.infer<typeof ownerOptions>;
