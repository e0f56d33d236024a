// What earlier releases stored, brought up to date as it is read. No file is rewritten.
// Nothing may be made up here: `verify` compares a commit's trailers with its record.

import type { AgentChoice } from './agent-choice.js';
import type { Lane, Model, OwnerOptions, WorkRequest } from './options.js';
import { LANES, laneOf } from './options.js';
import type { ExecutorReport } from './replies.js';
import { attentionOf } from './status/attention.js';
import { causeOf } from './status/cause.js';
import type { Status } from './status/common.js';
import { numberFindings } from './status/findings.js';
import type { Diffstat, Proof } from './status/run.js';
import { FROM_THE_BASE, isRun, NOTHING_SHOWN } from './status/run.js';
import type { RunCommand } from './status/words.js';

type Stored = Record<string, unknown>;

interface StoredSettings {
  lanes: Record<Lane, Model>;
  setup: string[] | null;
  agentTimeoutSeconds: number;
  chosen?: AgentChoice;
}

interface StoredPlanSpec {
  plan: { lane: string | null; setup: string[] };
  settings: StoredSettings;
  executor: Model;
  setup: string[];
  policy: Stored;
  existing?: { command?: RunCommand };
}

interface StoredSpec extends Partial<StoredPlanSpec> {
  request?: WorkRequest;
  execution?: OwnerOptions | null;
  members?: { toolchain: { settings: StoredSettings } }[];
}

export function upgradeStatus<S extends Status>(status: S): S {
  if (!isRun(status)) return status;
  const cause = status.reason === 'round_cap' ? causeOf(status.rounds.at(-1)) : null;
  const later = { ...NOTHING_SHOWN, ...FROM_THE_BASE, cause, notes: [], message: null, files: [] };
  // Twice, so that the stored fields keep their order.
  const run = { ...status, ...later, ...status };
  if (Object.hasOwn(status, 'attention')) return run;

  const proof = upgradeProof(run.proof);
  const attention = run.rounds.at(-1)?.reviewed ? attentionOf({ ...run, proof }) : [];
  return { ...run, proof, attention, rounds: numberFindings(run.rounds) };
}

/** For the spec of any kind of work. One that has its request is current. */
export function upgradeSpec<T>(stored: object): T {
  const spec: StoredSpec = stored;
  if (spec.request || !spec.settings) return stored as T;
  const members = spec.members?.map(({ toolchain, ...member }) => ({
    ...member,
    toolchain: { ...toolchain, settings: upgradeSettings(toolchain.settings) },
  }));
  return {
    ...spec,
    request: { ...spec.settings.chosen, ...spec.execution },
    settings: upgradeSettings(spec.settings),
    ...(members && { members }),
    ...(spec.executor && laterPlanFields(spec as StoredPlanSpec)),
  } as T;
}

/** `toJudge` is null, and not empty, for a round whose advisor pass was asked for no rulings. */
export function upgradeChecks<T>(stored: { diffstat: Diffstat; proof?: Proof | null }): T {
  const later = { unlisted: [], toJudge: null, unruled: 0, notRead: [], changedChecks: [], scripts: [], message: null };
  return { isEmpty: stored.diffstat.files === 0, ...later, ...stored, proof: upgradeProof(stored.proof) } as T;
}

/** Earlier releases did not find out by what a gate notices a change. */
export function upgradeProof(stored: Partial<Proof> | null | undefined): Proof | null {
  return stored ? ({ by: null, ...stored } as Proof) : null;
}

export function upgradeReview<T>(stored: object): T {
  return { rulings: [], ...stored } as T;
}

export function upgradeReport(stored: object): ExecutorReport {
  return {
    extraPaths: [],
    skipped: [],
    title: '',
    description: '',
    replies: [],
    ...stored,
  } as unknown as ExecutorReport;
}

/** The first release's runs go on without proof, and with a strict scope. */
function upgradeSettings(stored: StoredSettings): Stored {
  return {
    proof: 'off',
    scope: 'strict',
    setupInputs: {},
    agentSilenceSeconds: stored.agentTimeoutSeconds,
    maxAgents: 8,
    maxGates: 4,
    watchSeconds: 60,
    ...stored,
  };
}

function laterPlanFields(spec: StoredPlanSpec): Stored {
  return {
    command: spec.existing?.command ?? 'execute',
    request: { ...spec.settings.chosen, lane: laneFlagOf(spec), setup: setupFlagOf(spec) },
    policy: { holdUnproven: false, ...spec.policy },
  };
}

/** Only a flag can have given the executor another lane's model than the plan asked for. */
function laneFlagOf({ plan, settings, executor }: StoredPlanSpec): Lane | undefined {
  const isUsed = (lane: Lane): boolean => JSON.stringify(settings.lanes[lane]) === JSON.stringify(executor);
  return isUsed(laneOf(plan.lane ?? '') ?? 'standard') ? undefined : LANES.find(isUsed);
}

/** Only a flag can have given other commands than the files name. A plan's own may have been moved into a folder. */
function setupFlagOf({ plan, settings, setup }: StoredPlanSpec): string[] | undefined {
  const written = [...(settings.setup ?? []), ...plan.setup];
  const isUnflagged =
    setup.every((used) => written.some((command) => used.includes(command))) &&
    written.every((command) => setup.some((used) => used.includes(command)));
  return isUnflagged ? undefined : setup;
}
