import type { Proof } from './status/run.js';

/** The choices that a run's workflow acts on. */
export interface Policy {
  hold: boolean;
  unattended: boolean;
  scrutinize: boolean;
  holdUnproven: boolean;
  /** Set if the work that it goes on with has had its first round. */
  isLastRound?: boolean;
}

/** Why an approved change waits for a person before it is committed, if it does. */
export function holdReason({ hold, holdUnproven }: Policy, proof: Proof | null): 'unproven' | 'asked' | null {
  if (holdUnproven && !proof?.proven) return 'unproven';
  return hold ? 'asked' : null;
}
