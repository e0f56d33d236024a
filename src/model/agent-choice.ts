import type { Model } from './options.js';

/** The flags that choose an agent or a model. Each has a variable that stands in for it. */
export const CHOICE_VARIABLES = {
  agent: 'IMPROVE_AGENT',
  model: 'IMPROVE_MODEL',
  criticAgent: 'IMPROVE_CRITIC_AGENT',
  criticModel: 'IMPROVE_CRITIC_MODEL',
} as const;

export type AgentChoice = { [Flag in keyof typeof CHOICE_VARIABLES]?: string };

/** Who took a run's turns, by role. */
export type Cast = Record<string, Required<Model>>;

/** An earlier choice holds until a later one replaces it. A model that was named for one agent goes with it. */
export function laterChoice(earlier: AgentChoice, later: AgentChoice): AgentChoice {
  return {
    agent: later.agent ?? earlier.agent,
    model: later.model ?? (later.agent ? undefined : earlier.model),
    criticAgent: later.criticAgent ?? earlier.criticAgent,
    criticModel: later.criticModel ?? (later.criticAgent ? undefined : earlier.criticModel),
  };
}

/** Such as "executor: codex gpt-6-sol; advisor pass, critic: claude opus". */
export function describeCast(cast: Cast): string {
  const roles = new Map<string, string[]>();
  for (const [role, { agent, model }] of Object.entries(cast)) {
    const who = `${agent} ${model}`;
    roles.set(who, [...(roles.get(who) ?? []), role]);
  }
  return [...roles].map(([who, its]) => `${its.sort().join(', ')}: ${who}`).join('; ');
}
