import type { Launch, Tool } from './launch.js';

/** What a sandboxed command may do. */
export interface Sandbox {
  checkout: string;
  /** Null makes it read-only, with no network. */
  writes: { roots: string[]; tmp: boolean } | null;
  network: boolean | string[];
  /** Variables that its commands get, whatever the operator's shell environment policy drops. */
  variables: Record<string, string>;
}

/** Whatever keeps setup, probes and gates inside a `Sandbox`. No model is involved, and no sign-in. */
export interface Confinement extends Tool {
  /** The command line that runs `argv` in the sandbox's checkout. `emptyFolder` is new, and its own to use. */
  commandLine(launch: Launch, sandbox: Sandbox, argv: string[], emptyFolder: string): string[];
  /** What to do if it does not work on this machine. */
  advice(): string;
  /** Names at the top of a checkout that it keeps read-only, and cannot start with if they are links. */
  guardedFolders: string[];
}
