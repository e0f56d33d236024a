import type { Usage } from '../usage.js';
import type { Status } from './common.js';
import type { PlanName } from './run.js';
import type { Outage, SkipReason } from './words.js';

export const MAX_BATCH_PLANS = 1000;

export interface BatchStatus extends Status {
  kind: 'batch';
  jobs: number;
  /** In an order in which every plan comes after those that it names, by their positions here. */
  entries: Entry[];
}

export type EntryState = 'pending' | 'working' | 'waiting' | 'approved' | 'failed' | 'skipped';

export interface Entry {
  plan: PlanName;
  /** The id that its run has, or will have. */
  run: string;
  /** Whether this batch started the run, and so pays for it. */
  own: boolean;
  /** Dependencies: without their checkpoints it does not run. */
  needs: number[];
  /** Plans with an overlapping scope: it runs after them, on top of those that pass. */
  stacksOn: number[];
  /** Soft dependencies: it only runs after them. */
  follows: number[];
  state: EntryState;
  /** Why it was skipped. */
  reason: SkipReason | null;
  checkpoint: string | null;
  /** The commit to build on in order to have its work: the checkpoint, or the user's commit if merged there. */
  tip: string | null;
  outage: Outage | null;
  usage: Usage;
  budget: number | null;
}

/** What a batch needs to know of one of its runs. */
export type RunBrief = Pick<Entry, 'run' | 'state' | 'checkpoint' | 'outage' | 'usage'>;

export function isBatch(status: Status): status is BatchStatus {
  return status.kind === 'batch';
}

/** It counts what this batch has run, and not what it found done. */
export function summarize(entries: Entry[], warnings: string[]): string {
  if (!entries.length) return warnings.length ? 'Nothing ran.' : 'No plan is TODO.';
  const own = entries.filter((entry) => entry.own);
  const others = entries.filter((entry) => !entry.own);
  const count = (among: Entry[], is: (entry: Entry) => unknown): number => among.filter(is).length;
  const hasRunBefore = ({ state, reason }: Entry): boolean =>
    state === 'approved' || state === 'failed' || reason === 'already_checkpointed' || reason === 'already_attempted';
  const more = {
    'waiting for you': count(entries, ({ state }) => state === 'waiting'),
    'not started': count(others, (entry) => entry.state === 'skipped' && !hasRunBefore(entry)),
    'run before': count(others, hasRunBefore),
  };
  const ran = own.length
    ? `${count(own, ({ checkpoint }) => checkpoint)} of ${own.length} checkpointed`
    : 'Nothing new ran';
  return `${[ran, ...Object.entries(more).flatMap(([what, number]) => (number ? `${number} ${what}` : []))].join(', ')}.`;
}
