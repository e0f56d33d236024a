import { Context } from '@temporalio/activity';
import * as z from 'zod';
import { Refusal } from '../src/base/errors.js';
import { readIfPresent, writeOnce } from '../src/base/files.js';
import { validate } from '../src/base/validate.js';
import { requireRegistered } from '../src/engine/project.js';
import { type Offer, offerFor } from '../src/features/execute/offer.js';
import { startFiring } from '../src/features/schedule/firing.js';
import type { ServerTraits } from '../src/model/search-attributes.js';
import type { Status } from '../src/model/status/common.js';
import { pollingHosts } from '../src/system/server/hosts.js';
import { RunRecord } from '../src/system/store/records.js';
import { readSchedule, type SavedSchedule } from '../src/system/store/schedules.js';
import { currentId, type Dependencies } from './dependencies.js';
import { isOwnersFiring, UNMARKED } from './marks.js';

export const workInput = z.object({
  repository: z.string().startsWith('/'),
  host: z.string().optional(),
  once: z.boolean().optional(),
});

const wanted = workInput.extend({
  plan: z.string().optional(),
  plans: z.array(z.string()).optional(),
  options: z.object({ scrutinize: z.boolean().optional() }).optional(),
});

export interface Opened<S extends Status> extends ServerTraits {
  status: S;
}

/**
 * Gives a workflow its record: the one that the owner's command left for it, or else a new one from `admit`.
 * A record serves one execution, so reusing a workflow id inherits nobody's grants or verdicts.
 * If a schedule's firing is not admitted, its owner hears of it.
 */
export async function openRecord<S extends Status>(
  dependencies: Dependencies,
  kind: S['kind'],
  execution: string,
  admit: (id: string) => Promise<unknown>,
  schedule: SavedSchedule | null = null,
): Promise<Opened<S>> {
  const { home, server, needsMark } = dependencies;
  const record = new RunRecord(home, currentId());
  if (!record.status()) {
    const counts = !needsMark || (await isOwnersFiring(home, record.id, kind, schedule));
    const start = async (): Promise<void> => {
      if (!counts) throw new Refusal('refused', UNMARKED);
      await admit(record.id);
    };
    await (schedule ? startFiring(home, schedule, record.id, start) : start());
  }
  const status = record.status<S>();
  if (status?.kind !== kind || status.phase === 'finished' || !claimOnce(record.path('execution'), execution)) {
    throw new Refusal('id_taken', `The id ${record.id} belongs to an earlier run. Choose another workflow id.`);
  }
  return { status, ...server };
}

/** The schedule that this input is a firing of. */
export function scheduleIn({ home }: Dependencies, input: unknown): SavedSchedule | null {
  const name = z.object({ schedule: z.string() }).safeParse(input).data?.schedule;
  return name ? readSchedule(home, name) : null;
}

export function claimOnce(file: string, execution: string): boolean {
  return writeOnce(file, execution) || String(readIfPresent(file)) === execution;
}

export function createOpeningActivities({ home, env, server }: Dependencies) {
  return {
    /** On the shared queue, for a workflow that could not open a record. */
    describeServer: async (): Promise<ServerTraits> => server,

    /** On the shared queue. It names the hosts to choose from, this one first. */
    async listHosts(input: unknown): Promise<[string, ...string[]]> {
      validate(workInput, input, 'The workflow input');
      const { client, info } = Context.current();
      const others = await pollingHosts(client, info.taskQueue).catch(() => []);
      return [home.host(), ...others.filter((host) => host !== home.host())];
    },

    async offer(input: unknown): Promise<Offer> {
      const { repository, plan, plans, options } = validate(wanted, input, 'The workflow input');
      return offerFor(home, env, { repository: requireRegistered(home, repository), plan, plans, ...options });
    },
  };
}
