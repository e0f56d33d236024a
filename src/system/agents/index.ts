// The only way to an implementation. Nothing outside this folder imports from `codex/` or `claude/`.

import { join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { readIfPresent, writeAtomically } from '../../base/files.js';
import { type Env, findProgram } from '../../base/programs.js';
import type { Model } from '../../model/options.js';
import type { AgentCli } from './agent-cli.js';
import { claudeCli } from './claude/index.js';
import { codexCli, codexSandbox } from './codex/index.js';
import type { Confinement } from './confinement.js';
import type { ToolName, ToolPaths } from './launch.js';

export const AGENTS: Record<ToolName, AgentCli> = { codex: codexCli, claude: claudeCli };

/** It confines setup and gates whichever agent works, and needs no sign-in for that. */
export const CONFINEMENT: Confinement = codexSandbox;

export function agentFor({ agent = 'codex' }: Pick<Model, 'agent'>): AgentCli {
  return AGENTS[agent];
}

/** An agent that is not installed is missed only by a run that needs it. */
export function locateTools(env: Env): ToolPaths {
  return { codex: CONFINEMENT.locate(env), claude: findProgram('claude', env) ?? undefined };
}

export function noteAgent(job: string, { name }: AgentCli): void {
  writeAtomically(join(job, 'agent'), name);
}

/** The agent that took a turn. The first release recorded none, and had only Codex. */
export function agentOf(job: string): AgentCli {
  const name = readIfPresent(join(job, 'agent'))?.toString() ?? 'codex';
  if (Object.hasOwn(AGENTS, name)) return AGENTS[name as ToolName];
  throw new Refusal('newer_record', `${job} is a turn of the agent "${name}". Upgrade Improve to read it.`);
}
