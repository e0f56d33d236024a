import type { Fingerprinted, Status } from './common.js';
import type { Finding } from './run.js';

export const CONSULTANTS = ['scout', 'correctness', 'elegance'] as const;
export type Consultant = (typeof CONSULTANTS)[number];

/** One agent's opinion of one tree. It is filed with no run, so it can approve no checkpoint. */
export interface ConsultStatus extends Fingerprinted {
  kind: 'consult';
  consultant: Consultant;
  tree: string;
  verdict: 'APPROVE' | 'NEEDS_REVISION' | null;
  findings: Omit<Finding, 'source' | 'survived'>[];
}

export function isConsult(status: Status): status is ConsultStatus {
  return status.kind === 'consult';
}
