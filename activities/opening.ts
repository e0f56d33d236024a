import { ApplicationFailure } from '@temporalio/common';
import { z } from 'zod';
import { messageOf, Refusal } from '../src/errors.js';
import { requireRegistered } from '../src/run/desk.js';
import type { Status } from '../src/run/status.js';
import { readIfPresent, writeOnce } from '../src/store/files.js';
import { RunRecord } from '../src/store/records.js';
import { validate } from '../src/store/validate.js';
import { currentId, type Dependencies } from './dependencies.js';

export const workInput = z.object({ repository: z.string().startsWith('/'), host: z.string().optional() });

export interface Opened<S extends Status> {
  status: S;
  searchable: boolean;
}

/**
 * Gives a workflow its record: the one that the owner's command left for it, or else a new one from `admit`.
 * A record serves one execution, so reusing a workflow id inherits nobody's grants or verdicts.
 */
export async function openRecord<S extends Status>(
  { home, searchable }: Dependencies,
  kind: S['kind'],
  execution: string,
  admit: (id: string) => Promise<unknown>,
): Promise<Opened<S>> {
  const record = new RunRecord(home, currentId());
  if (!record.status()) await admit(record.id);
  const status = record.status<S>();
  if (status?.kind !== kind || status.phase === 'finished' || !claimOnce(record.path('execution'), execution)) {
    throw new Refusal('id_taken', `The id ${record.id} belongs to an earlier run. Choose another workflow id.`);
  }
  return { status, searchable };
}

export function claimOnce(file: string, execution: string): boolean {
  return writeOnce(file, execution) || String(readIfPresent(file)) === execution;
}

export function createOpeningActivities({ home }: Dependencies) {
  return {
    /** Offered to every worker. One that does not serve the repository fails it, so that another may take it. */
    async chooseHost(input: unknown): Promise<string> {
      const { repository } = validate(workInput, input, 'The workflow input');
      try {
        requireRegistered(home, repository);
      } catch (error) {
        throw ApplicationFailure.retryable(messageOf(error), 'NotServed');
      }
      return home.host();
    },
  };
}
