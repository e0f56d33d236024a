import { CancellationScope } from '@temporalio/workflow';
import { countOf } from '../../src/base/text/plain.js';
import type { Progress } from '../../src/features/land/spec.js';
import { COMMANDS } from '../../src/model/commands.js';
import type { Recorded, WorkInput } from '../../src/model/inputs.js';
import { WORKFLOW_TYPES } from '../../src/model/inputs.js';
import type { Stop } from '../../src/model/status/common.js';
import {
  describeLanded,
  describeRisks,
  isDelivered,
  type LandingStatus,
  landCommand,
  landingSteps,
} from '../../src/model/status/landing.js';
import { open } from '../activities.js';
import { startRecorded } from '../children.js';
import { hasPatch } from '../patches.js';
import { type Ending, Session } from '../session.js';
import { runChild } from './children.js';

const MAX_TARGET_MOVES = 3;
const MAX_RETRIES = 30;

/**
 * Checkpoints go onto a branch, or into pull requests. Whatever conflicts or fails is left out.
 *
 *   replay → gates → move the branch, or push ── a conflict, with --resolve → a new run → again
 */
export async function land(input: WorkInput): Promise<LandingStatus> {
  const opened = await open(input, (activities, execution) => activities.openLanding(execution));
  const landing = new Landing(new Session(opened));
  const { session } = landing;

  return session.conclude(async () => {
    if (opened.comesAfterWork) await landing.gather();
    let obstacle = await landing.deliver();
    while (!obstacle && opened.resolves && (await landing.resolveOne())) obstacle = await landing.deliver();
    const ending = obstacle ?? endingOf(session.status);
    const { status } = session;
    if (opened.comesAfterWork)
      await session.notify({ ...status, ...ending, phase: 'finished', revision: status.revision + 1 });
    return ending;
  });
}

class Landing {
  private attempts = 0;
  /** The positions of the plans that have had their one resolution. */
  private readonly resolved = new Set<number>();

  constructor(readonly session: Session<LandingStatus>) {}

  async gather(): Promise<void> {
    this.session.enter('starting');
    const { plans, warnings } = await this.session.step('Gather the checkpoints', (on) => on.gatherMembers());
    this.note({ plans, warnings, failures: [] });
  }

  deliver(): Promise<Ending | undefined> {
    return this.session.status.remote ? this.publish() : this.moveBranch();
  }

  /** Returns whether there is a new checkpoint to try. */
  async resolveOne(): Promise<boolean> {
    const { session } = this;
    for (const [at, { plan, conflictsWith }] of session.status.plans.entries()) {
      if (!conflictsWith || this.resolved.has(at)) continue;
      this.resolved.add(at);
      session.enter('resolving');
      const result = await runChild(session, {
        type: COMMANDS.amend.workflow,
        admit: (budget) => session.step('Admit a resolution', (on) => on.startResolution(at, conflictsWith, budget)),
        read: (id) => session.step('Take up the resolution', (on) => on.awaitResolution(at, id)),
        orWaits: true,
      });
      if ('id' in result) return true;
      const next = result.next ? ` To continue, run: ${result.next}` : '';
      session.warn([`The conflict of plan ${plan.id} is not resolved. ${result.failure}${next}`]);
    }
    return false;
  }

  private async moveBranch(): Promise<Ending | undefined> {
    const { session } = this;
    const { onto } = session.status;
    for (let moves = 0; moves < MAX_TARGET_MOVES; moves++) {
      const attempt = ++this.attempts;
      session.enter('checking');
      this.note(await session.step('Replay and gates', (on) => on.prepareLanding(attempt)));
      session.enter('landing');
      // A branch that has moved must be reported, so a cancellation waits for the answer.
      const move = await CancellationScope.nonCancellable(() =>
        session.step('Move the branch', (on) => on.moveTarget(attempt)),
      );
      if ('plans' in move) return this.note(move);
      if ('blocked' in move) {
        const detail = `${onto} was not moved, and nothing has changed. ${move.blocked}`;
        return { outcome: 'BLOCK', reason: 'target_blocked', detail, next: landCommand(session.status) };
      }
    }
    const detail = `${onto} moved each of ${MAX_TARGET_MOVES} times while the gates ran, so it was left as it is.`;
    return { outcome: 'BLOCK', reason: 'target_moved', detail, next: landCommand(session.status) };
  }

  private async publish(): Promise<undefined> {
    const { session } = this;
    for (let retries = 0; ; ) {
      session.enter('publishing');
      const result = await session.step('Push and open pull requests', (on) => on.publishAll());
      if ('trouble' in result) {
        const stop: Stop = { outcome: 'INCONCLUSIVE', reason: 'github_unavailable', detail: result.trouble };
        const seconds = ++retries > MAX_RETRIES ? null : result.retrySeconds;
        await session.wait(stop, ['recover'], seconds ? { timeoutMs: seconds * 1000, quietly: true } : {});
        continue;
      }
      this.note(result);
      await this.startWatchers(result.watchers ?? []);
      const sensitive = result.plans.filter(({ state }) => state === 'sensitive').map(({ plan }) => plan.id);
      if (!sensitive.length) return;
      const risk = describeRisks(result.plans);
      const detail = `${risk} Approve with the improve command to push it, or reject to keep it here.`;
      const decision = await session.wait({ outcome: 'INCONCLUSIVE', reason: 'sensitive_change', detail }, [
        'approve',
        'reject',
      ]);
      if (decision?.move === 'reject') return;
    }
  }

  private async startWatchers(watchers: Recorded[]): Promise<void> {
    if (!watchers.length || !hasPatch('own-children')) return;
    await CancellationScope.nonCancellable(() =>
      Promise.all(watchers.map((watcher) => startRecorded(this.session.status, WORKFLOW_TYPES.watch, watcher))),
    );
  }

  /** What an earlier attempt of this landing did is not "earlier" to its owner. */
  private note({ plans, failures, warnings }: Progress): undefined {
    const before = this.session.status.plans;
    const kept = plans.map((now, at) => {
      const then = before[at];
      return then && isDelivered(then) && ['already_landed', 'open'].includes(now.state) ? then : now;
    });
    this.session.note({ plans: kept, failures });
    this.session.warn(warnings);
    return undefined;
  }
}

function endingOf(status: LandingStatus): Ending {
  const { plans, onto, remote } = status;
  const left = plans.filter((plan) => !isDelivered(plan));
  const has = (wanted: string): boolean => left.some(({ state }) => state === wanted);
  const reason = has('conflict')
    ? 'merge_conflict'
    : has('gates_failed')
      ? 'gates_failed'
      : left.length
        ? 'not_landed'
        : null;
  const count = `${plans.length - left.length} of ${countOf(plans.length, 'plan')}`;
  const [first] = left;
  const detail = [
    remote ? `${count} pushed to ${remote}, for ${onto}.` : `${count} on ${onto}.`,
    first && plans.length === 1 && `It is ${describeLanded(first, onto)}`,
  ]
    .filter(Boolean)
    .join(' ');
  return { outcome: reason ? 'BLOCK' : 'DONE', reason, detail, next: landingSteps(status)[0]?.command ?? null };
}
