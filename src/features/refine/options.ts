import * as z from 'zod';
import { tokenBudget } from '../../model/options.js';
import { STRICTNESS } from '../../model/status/refine.js';

const MAX_REQUEST_CHARACTERS = 32_768;
const minutes = z
  .number()
  .positive()
  .max(7 * 24 * 60);

export const refineOptions = z.strictObject({
  /** Make a pass even where the answer would be "skip" or "Plan is ready." */
  again: z.boolean().default(false),
  unattended: z.boolean().default(false),
  budget: tokenBudget.optional(),
});

export const convergeOptions = refineOptions.extend({
  strictness: z.enum(STRICTNESS).default('balanced'),
  /** What the owner wants of this refinement, and what they have decided already. */
  request: z.string().trim().min(1).max(MAX_REQUEST_CHARACTERS).optional(),
  /** The count so far, for a plan with no marker of its own. */
  iteration: z.int().min(0).max(999_999).default(0),
  timeLimit: minutes.default(120),
  answerWithin: minutes.default(15),
});

export type RefineOptions = z.infer<typeof refineOptions>;
export type ConvergeOptions = z.infer<typeof convergeOptions>;
