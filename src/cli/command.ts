import type { Improve } from '../client/index.js';

/** How a command is typed. Its behaviour is the default export of `commands/NAME.ts`, loaded only when it runs. */
export interface CommandSpec {
  /** The name and the arguments, such as "status [id]". */
  usage: string;
  summary: string;
  /** More for its own help page. */
  details?: string;
  options?: OptionSpec[];
  /** What shell completion offers as its first argument. */
  words?: readonly string[];
  examples: string[];
}

export interface OptionSpec {
  flags: string;
  description: string;
  /** A list takes the option several times. */
  type?: 'number' | 'list';
  /** Offered by shell completion. */
  values?: readonly string[];
}

export interface Call<Options = Record<string, never>> {
  improve: Improve;
  args: string[];
  /** As typed. The library validates them. */
  options: Options;
  json: boolean;
  /** Whether this is `codex-improve`, which holds every run and counts that as success. */
  coordinator: boolean;
  /** Narrates on stderr. */
  say: (line: string) => void;
}

/** What a command prints on stdout, as JSON or as text, and how it exits. */
export interface Answer {
  json: unknown;
  /** Text from plans and models must have passed through `plain` or a style. */
  text: () => string;
  /** Printed before the text, for an answer of any size. */
  stream?: AsyncIterable<string | Buffer>;
  code?: number;
}

export const EXIT = { ok: 0, failed: 1, refused: 2, waiting: 3, interrupted: 130 };

export function nameOf({ usage }: CommandSpec): string {
  return usage.replace(/ .*/, '');
}
