import type { Env } from '../../base/programs.js';
import type { AgentName } from '../../model/options.js';

/** How to start an agent CLI, or the program that confines commands. Both run outside any sandbox. */
export interface Launch {
  program: string;
  launcher: string[];
  /** Where the launcher starts: a folder that no agent can write. */
  cwd: string;
  env: Env;
}

/** An installed program that Improve drives. */
export interface Tool {
  name: ToolName;
  /** For messages, such as "Codex". */
  title: string;
  /** Its path, or a refusal that says how to install it. */
  locate(env: Env): string;
}

export type ToolName = AgentName;

/** The path of each tool, as the caller's PATH found it when the run started. */
export type ToolPaths = { codex: string } & Partial<Record<ToolName, string>>;
