import * as z from 'zod';
import type { AgentChoice } from './agent-choice.js';

export const GRANTS = ['.agents', '.codex'] as const;
export type Grant = (typeof GRANTS)[number];

export const LANES = ['economy', 'standard', 'deep'] as const;
export type Lane = (typeof LANES)[number];

export const AGENT_NAMES = ['codex', 'claude'] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export interface Model {
  /** None means Codex. */
  agent?: AgentName;
  model: string;
  effort: string;
}

export const command = z.string().trim().min(1).max(8192);

export const grants = z.array(z.enum(GRANTS, 'expected .agents or .codex; .git is never writable'));
export const issueLabel = z.string().trim().min(1).max(200);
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
  /** Run each part of a plan as a plan of its own. */
  parts: z.boolean().optional(),
  jobs: z.int().min(1).max(64).optional(),
  /** Push what is approved, and open a pull request for it. */
  pr: z.boolean().optional(),
  /** Answer that pull request's failed checks and reviews. */
  watch: z.boolean().optional(),
});

export type RunOptions = z.infer<typeof runOptions>;
export type OwnerOptions = z.infer<typeof ownerOptions>;

/** All that the command which started some work was given. Follow-ups inherit from it. */
export type WorkRequest = OwnerOptions & AgentChoice;

/** The flag comes before the plan's own word. That may name a lane which does not exist. */
export function laneNameOf({ request, plan }: { request: WorkRequest; plan: { lane: string | null } }): string {
  return request.lane ?? plan.lane ?? 'standard';
}

export function laneOf(name: string): Lane | undefined {
  return LANES.find((lane) => lane === name);
}
