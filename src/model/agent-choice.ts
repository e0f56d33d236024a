import type { Model } from './options.js';

/** The flags that choose an agent or a model. They travel as these variables, and so reach all that a command starts. */
export const CHOICE_VARIABLES = {
  agent: 'IMPROVE_AGENT',
  model: 'IMPROVE_MODEL',
  criticAgent: 'IMPROVE_CRITIC_AGENT',
  criticModel: 'IMPROVE_CRITIC_MODEL',
} as const;

export type AgentChoice = { [Flag in keyof typeof CHOICE_VARIABLES]?: string };

/** Who took a run's turns, by role. */
export type Cast = Record<string, Required<Model>>;

export function variablesFor(choice: AgentChoice): Record<string, string> {
  const flags = Object.keys(CHOICE_VARIABLES) as (keyof AgentChoice)[];
  return Object.fromEntries(flags.flatMap((flag) => (choice[flag] ? [[CHOICE_VARIABLES[flag], choice[flag]]] : [])));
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
