import type { Env } from '../../base/programs.js';
import type { Model } from '../../model/options.js';
import type { FailureKind } from '../../model/turn.js';
import type { Usage } from '../../model/usage.js';
import type { Confined, Sandbox } from '../sandbox/sandbox.js';
import type { Launch, Tool } from './launch.js';

/** All that Improve knows of a coding agent's command-line program. A turn is a job, and `job` is its folder. */
export interface AgentCli extends Tool {
  /** The file at a repository's root that instructs this agent. */
  guidanceFile: string;
  /** A sentence with the command that signs in. */
  signInAdvice: string;
  /** The fixed words of its events. Concealing one of them as a secret would make the events unreadable. */
  eventWords: string;
  /** A regular expression for the line with which it ends a turn. */
  lastEvent: string;

  /** Throws, with advice, if this version cannot take a turn's flags. */
  version(launch: Launch): Promise<string>;
  models(launch: Launch): Promise<CatalogueEntry[]>;
  /** How it reaches a model, or null if it has no way to. */
  signIn(launch: Launch): Promise<string | null>;
  /** How its owner's own settings will be treated when it writes. */
  checkWriter(launch: Launch, keepExecRules: boolean): Promise<string[]>;

  /** Takes out of a checkout whatever it would load from there and obey. */
  disarm(checkout: string): Promise<void>;
  /** Removes what a turn that was killed has left of the program's own in the checkout that it wrote. */
  tidy(checkout: string): void;
  /** The command line of one turn, which reads its prompt on stdin. */
  commandLine(launch: Launch, request: TurnRequest, job: string): Promise<TurnStart>;
  /** A cheap look at a running turn. */
  peek(job: string): TurnProgress;
  read(job: string): Promise<TurnLog>;
  /** What the agent did and said, for a person, in flat memory. */
  transcript(job: string): AsyncIterable<string>;
  /** Sorts the provider's message for a failed turn. The kind is null for a message that it does not know. */
  classify(
    failure: string,
    failedAt: Date,
    env: Env,
  ): { kind: FailureKind | null; message: string; resetsAt: string | null };
}

export interface TurnStart extends Confined {
  /** Those that its own settings hold. */
  secrets?: string[];
}

export interface CatalogueEntry {
  name: string;
  /** Set if the model is marked as legacy. */
  successor: string | null;
}

export interface TurnRequest extends Model {
  sandbox: Sandbox;
  /** The words that confine one command to the sandbox, for a program that does not do so itself. */
  confine: (alsoReads: string[]) => Promise<Confined>;
  /** The JSON Schema of its reply. */
  schemaFile: string;
  /** The thread to continue. */
  thread: string | null;
  /** What that thread has used so far. */
  usage: Usage | null;
  tokens: number | null;
  /** Folders outside the checkout that the prompt refers to. */
  readable: string[];
  /** Keep the owner's exec rules even if one lets a command out of the sandbox. */
  keepExecRules: boolean;
}

export interface TurnProgress {
  thread: string | null;
  /** Of the whole thread so far. */
  usage: Usage | null;
  doing: string | null;
}

/** What a turn that has ended adds up to. */
export interface TurnLog extends Omit<TurnProgress, 'doing'> {
  completed: boolean;
  /** Whether the thread is known to hold the prompt. */
  heard: boolean;
  /** Whether the model said or did anything in this turn. */
  produced: boolean;
  /** Whether it was to continue a thread that the program no longer has. */
  threadLost: boolean;
  /** The agent's last word, if it did nothing after it. */
  message: string | null;
  /** Why the provider ended the turn. An agent's prose proves nothing, and is never this. */
  failure: string | null;
  /** What the program itself complained of. */
  complaint: string;
}
