import type { Outage } from './status/words.js';
import type { Usage } from './usage.js';

/** One try at an agent call, as the workflow orders it. */
export interface Turn {
  /** Names the job. A retried activity has the same key, and so attaches instead of starting again. */
  key: string;
  thread: string | null;
  /** Set if the thread already holds this call's prompt, to what cut it short. */
  interruption: FailureKind | null;
  tokens: number | null;
}

export type FailureKind = Outage | 'token_budget_exhausted' | 'timeout' | 'invalid' | 'failed';

export interface AgentFailure {
  kind: FailureKind;
  detail: string;
  resetsAt: string | null;
  /** Where another try goes on from. */
  resume: Pick<Turn, 'thread' | 'interruption'>;
}

/** `usage` is that of the whole run so far. */
export type AgentResult<T> = { usage: Usage } & (
  | { reply: T; thread: string | null; job: string }
  | { failure: AgentFailure }
);
