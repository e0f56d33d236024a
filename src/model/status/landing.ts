import { listOf, shellWord } from '../../base/text/plain.js';
import { commandFor } from '../moves.js';
import type { Status } from './common.js';
import type { Failure } from './integrate.js';
import type { NextStep } from './next-steps.js';
import type { PlanName } from './run.js';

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
  state: (typeof DELIVERED)[number] | 'pending' | 'conflict' | 'gates_failed' | 'behind' | 'sensitive' | 'refused';
  /** On the target, or at the head of its pull request. */
  commit: string | null;
  pullRequest: string | null;
  /** The plans that it conflicts with or is behind. A conflict with none is with the target. */
  against: string[];
  paths: string[];
  /** Why it is refused, or what makes it sensitive if that is not its plan. */
  detail: string | null;
  /** The commit that it conflicts with. */
  conflictsWith: string | null;
}

export interface PullRequestLink {
  number: number;
  url: string;
  /** As it was last seen. */
  state: 'open' | 'merged' | 'closed';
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
    gates_failed: 'left out: a gate fails with it',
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

/** Lands what is left, in the same way. */
export function landCommand({ plans, onto, remote }: LandingStatus): string {
  const runs = plans.filter((plan) => !isDelivered(plan)).map(({ run }) => shellWord(run));
  return `improve land ${runs.join(' ')} --onto ${shellWord(onto)}${remote ? ' --pr' : ''}`;
}

/** What a person can do about the plans that were left out. */
export function waysOn(status: LandingStatus): NextStep[] {
  const { plans, onto, remote } = status;
  const [conflict, failed] = ['conflict', 'gates_failed'].map((wanted) => plans.find(({ state }) => state === wanted));
  const byHand = conflict ?? failed;
  const rebase = `${remote ? 'pulled, ' : ''}rebased the worktree of plan ${byHand?.plan.id} onto ${onto}`;
  const steps = [
    conflict && ['To have the executor resolve it, with gates and both reviews', `${landCommand(status)} --resolve`],
    byHand && [
      `After you have ${rebase} and ${conflict ? 'resolved' : 'fixed'} it yourself`,
      commandFor('recheck', byHand.run),
    ],
    !plans.every(isDelivered) && ['To land the rest then', landCommand(status)],
  ];
  return steps.flatMap((step) => (step ? [{ purpose: String(step[0]), command: String(step[1]) }] : []));
}
