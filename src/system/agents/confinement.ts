import type { Confined, Sandbox } from '../sandbox/sandbox.js';
import type { Launch, Tool } from './launch.js';

/** Whatever keeps commands inside a `Sandbox`. No model is involved, and no sign-in. `job` is a folder for it to use. */
export interface Confinement extends Tool {
  /** The words that go between the launcher and a command. */
  forCommand(launch: Launch, sandbox: Sandbox, job: string): Promise<Confined>;
  /** The same for a command as one of this program's own turns would run it, so that preflight can try that. */
  asInATurn(launch: Launch, sandbox: Sandbox, job: string): Promise<Confined>;
  /** Folders of its own that its sandbox has to read. */
  folders(launch: Launch): string[];
  /** What to do if it does not work on this machine. */
  advice(): string;
  /** Names at the top of a checkout that it keeps read-only, and cannot start with if they are links. */
  guardedFolders: string[];
}
