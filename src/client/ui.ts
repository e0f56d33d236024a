import * as z from 'zod';
import { isTurnedOff } from '../base/environment.js';
import { Refusal } from '../base/errors.js';
import { validate } from '../base/validate.js';
import { WORKFLOW_TYPES } from '../model/inputs.js';
import { repositoryKeyword } from '../model/search-attributes.js';
import { mayNeedOwner } from '../model/status/run.js';
import { openRepository } from '../system/git/repository.js';
import { ensureUp } from '../system/server/control.js';
import { isServing, readState } from '../system/server/state.js';
import { usesCluster } from '../system/server/target.js';
import type { Caller } from './caller.js';
import { overview } from './overview.js';
import { status, type View } from './status.js';

const MAX_IDS = 40;
const FLAGGED = 'ImproveNeedsYou="yes" AND ExecutionStatus!="Terminated"';
const QUERIES = {
  waiting: 'ImprovePhase="waiting" AND ExecutionStatus="Running"',
  blocked: `ImprovePhase="finished" AND (ImproveOutcome="BLOCK" OR ImproveOutcome="STOPPED") AND WorkflowType!="${WORKFLOW_TYPES.batch}"`,
  running: 'ImprovePhase!="waiting" AND ExecutionStatus="Running"',
};

const uiRequest = z
  .strictObject({ id: z.string().min(1), filter: z.enum(['needs-you', 'waiting', 'blocked', 'running', 'repository']) })
  .partial()
  .refine(({ id, filter }) => !(id && filter), 'name a run or a filter, not both');

export type UiRequest = z.input<typeof uiRequest>;

export interface UiLinks {
  /** The page that was asked for. */
  url: string;
  /** Ready-made lists. There is a `repository` one only inside a repository. */
  filters: Record<string, string>;
}

/** Addresses in Temporal's web UI. It starts the embedded server if need be. */
export async function ui(caller: Caller, request: UiRequest = {}): Promise<UiLinks> {
  const { id, filter } = validate(uiRequest, request, 'ui');
  const run = id && (await status(caller, id));
  const repository = await openRepository(caller.cwd, caller.env).catch((error) => {
    if (filter === 'repository' || !(error instanceof Refusal)) throw error;
  });
  const list = await workflowsPage(caller);

  const here = repository && { repository: `ImproveRepository="${repositoryKeyword(repository.root)}"` };
  // A cluster is asked only for the link that needs it.
  const isExact = filter === 'needs-you' || !usesCluster(caller.home, caller.env);
  const needsYou = isExact ? await needsYouQuery(caller) : FLAGGED;
  const filters = Object.fromEntries(
    Object.entries({ 'needs-you': needsYou, ...QUERIES, ...here }).map(([name, query]) => [
      name,
      `${list}?query=${encode(query)}`,
    ]),
  );
  return { url: run ? `${list}/${await runPage(caller, run)}` : (filters[String(filter)] ?? list), filters };
}

/** A workflow that has ended cannot hear that a later run or a merge has dealt with it, so the link names those. */
async function needsYouQuery(caller: Caller): Promise<string> {
  const { repository, needsYou, schedules, rest } = await overview(caller);
  const idsOf = (ids: string[]): string =>
    ids
      .slice(0, MAX_IDS)
      .map((id) => JSON.stringify(id))
      .join(',');
  const isSettled = (view: View): boolean => !!view.followedBy || view.repository === repository;
  const settled = idsOf(
    rest.filter((view) => view.phase === 'finished' && mayNeedOwner(view) && isSettled(view)).map(({ id }) => id),
  );
  const failedNights = schedules.flatMap(({ last, failure }) => (last && failure ? last : []));
  const others = idsOf([...needsYou.filter((view) => !mayNeedOwner(view)).map(({ id }) => id), ...failedNights]);

  const flagged = `${FLAGGED}${settled && ` AND WorkflowId NOT IN (${settled})`}`;
  return others ? `(${flagged}) OR WorkflowId IN (${others})` : flagged;
}

async function workflowsPage({ home, env, say }: Caller): Promise<string> {
  const page = (root: string, namespace: string): string =>
    `${root.replace(/\/+$/, '')}/namespaces/${encode(namespace)}/workflows`;
  if (usesCluster(home, env)) {
    const root = env.IMPROVE_UI_URL ?? '';
    if (/^https?:\/\/[^\s?#]+$/.test(root)) {
      return page(root, (await import('../system/server/cluster.js')).clusterSettings(env).namespace);
    }
    const fault = root ? 'is not an http or https address' : 'is not set';
    throw new Refusal(
      'no_ui',
      `IMPROVE_UI_URL ${fault}. Set it to your cluster's web UI, such as http://localhost:8080.`,
    );
  }
  const running = readState(home);
  const isOff = isTurnedOff(env.IMPROVE_UI);
  const state = isOff && !(running && isServing(running)) ? null : await ensureUp(home, env, say);
  if (state?.ui) return page(state.ui, state.namespace);
  throw new Refusal(
    'no_ui',
    'The web UI is off (IMPROVE_UI=off). To turn it on, unset that and run: improve down && improve ui',
  );
}

/** Why a run waits is on a tab whose address needs the id of the execution, which only Temporal knows. */
async function runPage(caller: Caller, { id, phase }: View): Promise<string> {
  if (phase !== 'waiting') return encode(id);
  const { client } = await (await import('./temporal.js')).temporalOf(caller);
  const execution = await client.workflow
    .getHandle(id)
    .describe()
    .catch(() => null);
  return execution ? `${encode(id)}/${execution.runId}/user-metadata` : encode(id);
}

/** A terminal ends a link at a bracket or a quote. */
function encode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}
