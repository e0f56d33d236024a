// The only way to an implementation. Nothing outside this folder imports from `codex/`.

import { join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { readIfPresent, writeAtomically } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import type { AgentCli } from './agent-cli.js';
import { codexCli, codexSandbox } from './codex/index.js';
import type { Confinement } from './confinement.js';
import type { ToolName, ToolPaths } from './launch.js';

const AGENTS: Record<ToolName, AgentCli> = { codex: codexCli };

export const AGENT: AgentCli = codexCli;
export const CONFINEMENT: Confinement = codexSandbox;

export function locateTools(env: Env): ToolPaths {
  return { codex: codexCli.locate(env) };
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
