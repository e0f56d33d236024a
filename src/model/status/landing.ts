import { listOf, shellWord } from '../../base/text/plain.js';
import { commandFor } from '../moves.js';
import type { Status } from './common.js';
import type { Failure } from './integrate.js';
import type { NextStep } from './next-steps.js';
import type { PlanName } from './run.js';
import { NO_PLAN_FILE } from './run.js';

export interface LandingStatus extends Status {
  kind: 'landing';
  /** The branch that the work is for. */
  onto: string;
  /** Set if pull requests are opened, and `onto` stays where it is. */
  remote: string | null;
  /** Each comes after those that it builds on. */
  plans: Landed[];
  failures: Failure[];
}

/** What has become of one plan. */
export interface Landed {
  plan: PlanName;
  run: string;
  state: (typeof DELIVERED)[number] | 'pending' | LeftOut;
  /** On the target, or at the head of its pull request. */
  commit: string | null;
  pullRequest: string | null;
  /** The plans that it conflicts with or is behind. A conflict with none is with the target. */
  against: string[];
  paths: string[];
  /** Why it is refused, or what makes it sensitive if that is not its plan. */
  detail: string | null;
  /** For one that is behind: the runs to land with it. */
  needs?: string[];
  /** The commit that it conflicts with. */
  conflictsWith: string | null;
}

/** "edited" means that a person has worked on it since its checkpoint, and "held_back" that its row in the index stops it. */
type LeftOut = 'conflict' | 'gates_failed' | 'behind' | 'reverted' | 'edited' | 'held_back' | 'sensitive' | 'refused';

export interface PullRequestLink {
  number: number;
  url: string;
  /** As it was last seen. */
  state: 'open' | 'merged' | 'closed';
  /** Set if it was merged into another pull request's branch, and the target lacked it. */
  mergedInto?: string;
}

/** The workflow that follows one pull request. */
export interface WatchStatus extends Status {
  kind: 'watch';
  /** The run that was pushed first. */
  run: string;
  url: string;
  /** The runs that it has started. */
  amendments: string[];
}

const MAX_RISKS = 3;
const DELIVERED = ['landed', 'already_landed', 'opened', 'updated', 'open'] as const;

export function isLanding(status: Status): status is LandingStatus {
  return status.kind === 'landing';
}

export function isWatch(status: Status): status is WatchStatus {
  return status.kind === 'watch';
}

export function isDelivered({ state }: Landed): boolean {
  return DELIVERED.some((delivered) => delivered === state);
}

export function pending({ plan: { id, title, path }, run }: Pick<Landed, 'plan' | 'run'>): Landed {
  const nothing = { commit: null, pullRequest: null, against: [], paths: [], detail: null, conflictsWith: null };
  return { plan: { id, title, path }, run, state: 'pending', ...nothing };
}

export function describeLanded({ state, commit, pullRequest, against, paths, detail }: Landed, onto: string): string {
  const plans = `${against.length > 1 ? 'plans' : 'plan'} ${listOf(against)}`;
  return {
    pending: commit ? 'applies cleanly' : 'pending',
    landed: `landed as ${commit?.slice(0, 10)}`,
    already_landed: 'landed earlier',
    opened: `opened ${pullRequest}`,
    updated: `updated ${pullRequest}`,
    open: `open at ${pullRequest}`,
    conflict: `left out: conflicts with ${against.length ? plans : onto} in ${listOf(paths)}`,
    gates_failed: `left out: ${detail ?? 'a gate fails with it'}`,
    reverted: `left out: it was landed, and has been reverted on ${onto}`,
    edited: `left out: ${detail}`,
    held_back: `left out: ${detail}`,
    behind: `left out: ${detail ?? `builds on ${plans}`}`,
    sensitive: `not pushed: ${detail ?? 'it may describe a weakness'}`,
    refused: `left out: ${detail}`,
  }[state];
}

/** What the owner is asked before these plans are pushed. */
export function describeRisks(plans: Landed[]): string {
  const sensitive = plans.filter(({ state }) => state === 'sensitive');
  const weaknesses = sensitive.filter(({ detail }) => !detail).map(({ plan }) => plan.id);
  const tokens = sensitive.filter(({ detail }) => detail).map(({ plan, detail }) => `Plan ${plan.id}: ${detail}.`);
  return [
    weaknesses.length > 0 && `The repository is public, and this may describe a weakness: plan ${listOf(weaknesses)}.`,
    ...tokens.slice(0, MAX_RISKS),
    tokens.length > MAX_RISKS && `The status names ${tokens.length - MAX_RISKS} more.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Lands what is left, with what that builds on, in the same way. */
export function landCommand({ plans, onto, remote }: LandingStatus): string {
  const left = plans.filter(mayLandLater);
  const runs = new Set(left.flatMap(({ needs = [], run }) => [...needs, run]));
  return `improve land ${[...runs].map(shellWord).join(' ')} --onto ${shellWord(onto)}${remote ? ' --pr' : ''}`;
}

/** What a person can do about the plans that were left out. */
export function landingSteps(status: LandingStatus): NextStep[] {
  const { plans, onto, remote, failures } = status;
  const first = (wanted: Landed['state']) => plans.find(({ state }) => state === wanted);
  const conflict = first('conflict');
  const edited = first('edited');
  const isTargetRed = failures.some(({ cause }) => cause === 'target');
  const byHand = conflict ?? plans.find(({ state, detail }) => state === 'gates_failed' && !detail);
  const stranded = plans.find(({ state, needs }) => state === 'behind' && needs?.length === 0);
  const rebase = `${remote ? 'pulled, ' : ''}rebased the worktree of plan ${byHand?.plan.id} onto ${onto}`;
  const land = landCommand(status);

  const steps: NextStep[] = [];
  const offer = (purpose: string, command: string): unknown => steps.push({ purpose, command });
  if (edited)
    offer(`To have your work on plan ${edited.plan.id} checked and reviewed`, commandFor('recheck', edited.run));
  if (conflict) offer('To have the executor resolve it, with gates and both reviews', `${land} --resolve`);
  if (first('reverted')) offer('To land the reverted work once more', `${land} --again`);
  if (byHand) {
    offer(
      `After you have ${rebase} and ${conflict ? 'resolved' : 'fixed'} it yourself`,
      commandFor('recheck', byHand.run),
    );
  }
  if (stranded && stranded.plan.path !== NO_PLAN_FILE) {
    const execute = `${commandFor('execute', stranded.plan.path)} --again`;
    offer(`To have plan ${stranded.plan.id} done without what it builds on, which costs tokens again`, execute);
  }
  if (isTargetRed) offer(`After you have fixed ${onto}`, land);
  else if (plans.some(mayLandLater) && !first('reverted'))
    offer(steps.length ? 'To land the rest then' : 'To land the rest', land);
  return steps;
}

function mayLandLater(plan: Landed): boolean {
  return !isDelivered(plan) && plan.state !== 'held_back';
}
