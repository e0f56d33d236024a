import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  condition,
  log,
  setHandler,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { Opened } from '../activities/opening.js';
import type { Recorded } from '../src/model/inputs.js';
import { WORKFLOW_TYPES } from '../src/model/inputs.js';
import {
  FAILURES,
  type MovePayload,
  moveSignal,
  moveUpdate,
  STEERING_MOVES,
  type SteeringMove,
  statusQuery,
} from '../src/model/messages.js';
import { commandFor, type MoveArguments, whyRefused } from '../src/model/moves.js';
import type { ServerTraits } from '../src/model/search-attributes.js';
import { isBatch } from '../src/model/status/batch.js';
import type { Status, Stop } from '../src/model/status/common.js';
import { nextCommand } from '../src/model/status/next-steps.js';
import { isRun } from '../src/model/status/run.js';
import type { Move, WorkingPhase } from '../src/model/status/words.js';
import { tokensSpent, type Usage } from '../src/model/usage.js';
import { activitiesOn } from './activities.js';
import { startRecorded } from './children.js';
import { hasPatch } from './patches.js';
import { show } from './visibility.js';

/** How a workflow ends. It is a value, not an exception: a blocked plan is a result. */
export type Ending = Stop & Partial<Pick<Status, 'moves' | 'next'>>;

export interface Decision extends MoveArguments {
  move: SteeringMove;
}

export interface WaitOptions {
  /** Go on without a person after this long. */
  timeoutMs?: number;
  /** Do not notify, because the owner has heard of this already. */
  quietly?: boolean;
}

const CANCELLED: Ending = { outcome: 'CANCELLED', reason: 'cancelled', detail: 'It was cancelled. Its work is kept.' };
const WORKING = { outcome: null, reason: null, detail: null, moves: [], next: null, retryAt: null };
const MAX_WARNINGS = 40;
const MAX_TIMELINE = 200;

/** What every workflow has: a status that is shown and recorded, waits that a person ends, and one way to finish. */
export class Session<S extends Status> {
  /** Called once the record shows a wait that only a person can end. */
  onWaiting?: () => Promise<void>;
  private current: S;
  private readonly server: ServerTraits;
  private decision: Decision | null = null;
  /** The revision at which the latest wait began. */
  private waitRevision = 0;
  private lastMove: Promise<unknown> = Promise.resolve();
  private workingPhase: WorkingPhase = 'starting';
  private recorded: Promise<unknown> = Promise.resolve();
  private recovery: Promise<unknown> | null = null;
  private readonly workflowScope = CancellationScope.current();

  constructor({ status, searchable, attributes, isMetered }: Opened<S>) {
    this.current = status;
    this.server = { searchable, attributes, isMetered };
    show(status, null, this.server);
    setHandler(statusQuery, () => this.current);
    for (const move of STEERING_MOVES) this.listenFor(move);
  }

  get status(): S {
    return this.current;
  }

  /** Changes the status. The record follows with the next `enter`, `wait` or `publish`. */
  note(changes: Partial<S> | Partial<Status>): void {
    this.current = { ...this.current, ...changes };
  }

  warn(warnings: string[]): void {
    this.note({ warnings: [...new Set([...this.current.warnings, ...warnings])].slice(0, MAX_WARNINGS) });
  }

  /** Parallel agents report the run's total in any order, and the total only grows. */
  noteUsage(usage: Usage): void {
    if (usage.inputTokens > this.current.usage.inputTokens) this.note({ usage });
  }

  enter(phase: WorkingPhase): void {
    this.workingPhase = phase;
    this.publish({ ...WORKING, phase });
  }

  /** Shows and records the status, without holding the work up. */
  publish(changes: Partial<S> | Partial<Status> = {}): void {
    const before = this.current;
    const at = new Date().toISOString();
    const { phase = before.phase } = changes;
    const timeline =
      phase === before.phase ? before.timeline : [...before.timeline.slice(0, MAX_TIMELINE), { phase, at }];
    const status = { ...before, ...changes, timeline, updatedAt: at, revision: before.revision + 1 };
    this.current = status;
    show(status, before, this.server);
    this.recorded = CancellationScope.nonCancellable(() =>
      this.activities(`Record: ${phase}`).recordStatus(status),
    ).catch((error) => log.warn('The status could not be recorded.', { error }));
  }

  /** Runs an activity. If it fails, as git might, the run waits for `recover`: paid work is not thrown away. */
  async step<T>(summary: string, call: (activities: Activities) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await call(this.activities(summary));
      } catch (error) {
        if (!(error instanceof ActivityFailure) || CancellationScope.current().consideredCancelled) throw error;
        const stop: Stop = {
          outcome: 'INCONCLUSIVE',
          reason: 'step_failed',
          detail: `${summary}: ${error.cause?.message}`,
        };
        // Even inside a step that cannot be cancelled, a wait for a person can.
        const scope = new CancellationScope({ cancellable: true, parent: this.workflowScope });
        this.recovery ??= scope
          .run(() => this.wait(stop, ['recover']))
          .finally(() => {
            this.recovery = null;
          });
        await this.recovery;
      }
    }
  }

  /** Waits for one of these moves; the first is the one to suggest. Null means that the timeout came first. */
  async wait(stop: Stop, moves: Move[], { timeoutMs, quietly }: WaitOptions = {}): Promise<Decision | null> {
    const retryAt = timeoutMs === undefined ? null : new Date(Date.now() + timeoutMs).toISOString();
    this.decision = null;
    const [move = 'continue'] = moves.filter((one) => one !== 'resume' && one !== 'recover');
    this.publish({ ...stop, phase: 'waiting', moves, retryAt, next: commandFor(move, this.current.id) });
    this.waitRevision = this.current.revision;
    if (!quietly) void this.notify();
    if (this.onWaiting && timeoutMs === undefined) void this.recorded.then(this.onWaiting);

    const isDecided = (): boolean => this.decision !== null;
    if (timeoutMs === undefined) await condition(isDecided);
    else if (!(await condition(isDecided, timeoutMs))) this.enter(this.workingPhase);
    return this.decision && this.carryOut(this.decision);
  }

  /** Lets the run spend this many more tokens. */
  allow(tokens: number): void {
    const { budget, firstBudget = budget ?? tokens, usage } = this.current;
    this.note({ firstBudget, budget: tokensSpent(usage) + tokens });
  }

  async notify(status: Status = this.current): Promise<void> {
    const warnings = await this.activities('Notify')
      .notify(status)
      .catch(() => []);
    this.warn(warnings);
  }

  /** Runs the work to its end, or to its cancellation, and closes the record either way. */
  async conclude(work: () => Promise<Ending>, onCancel?: () => Promise<void>): Promise<S> {
    let ending: Ending;
    try {
      ending = await work();
    } catch (error) {
      if (!CancellationScope.current().consideredCancelled) throw error;
      await CancellationScope.nonCancellable(async () => {
        this.enter('cancelling');
        await onCancel?.();
        await this.finish(CANCELLED);
      });
      // Rethrows the cancellation itself, so that Temporal shows the workflow as cancelled and not as failed.
      return CancellationScope.current().cancelRequested;
    }
    await CancellationScope.nonCancellable(() => this.finish(ending));
    return this.current;
  }

  /** What comes with a move counts only now that the move is accepted. */
  private async carryOut(decision: Decision): Promise<Decision> {
    const { move, budget, staged } = decision;
    if (move === 'recover' && budget && hasPatch('budget-with-any-recovery')) this.allow(budget);
    if (staged && hasPatch('staged-with-a-move')) {
      await this.activities('Apply the grants and the environment')
        .applyStaged(staged)
        .catch((error: ActivityFailure) =>
          this.warn([`The grants and the environment were not saved: ${error.cause?.message}`]),
        );
    }
    return decision;
  }

  private async finish(ending: Ending): Promise<void> {
    const { outcome, reason, cause, detail } = ending;
    // First, since a landing needs the environment that the work is about to forget.
    const landing = mayPush(this.current, ending) && hasPatch('own-children') ? await this.admitLanding() : undefined;
    const released = this.activities('End its processes and clean up').release({ outcome, reason, cause, detail });
    const { usage, warnings, ...measured } = await released.catch((error: ActivityFailure) => ({
      usage: this.current.usage,
      warnings: [`Cleaning up failed: ${error.cause?.message}`],
    }));
    this.noteUsage(usage);
    this.warn(warnings);
    if (landing) this.note({ landing: landing.id });
    const last = { ...WORKING, ...ending, ...measured, phase: 'finished' as const, outage: null };
    this.publish({ ...last, next: nextCommand({ ...this.current, ...last }) });
    await this.recorded;
    if (landing) await startRecorded(this.current, WORKFLOW_TYPES.landing, landing);
  }

  /** The landing that `--pr` has asked for, if it has. */
  private async admitLanding(): Promise<Recorded | undefined> {
    const { landing, warnings } = await this.activities('See whether a pull request is wanted')
      .admitLandingAfter()
      .catch((error: ActivityFailure) => ({
        landing: undefined,
        warnings: [`No pull request was opened: ${error.cause?.message}`],
      }));
    this.warn(warnings);
    return landing;
  }

  private listenFor(move: SteeringMove): void {
    const read = ([payload]: MovePayload): MoveArguments => {
      if (typeof payload !== 'string') return payload ?? {};
      return move === 'approve' || move === 'reject' ? { message: payload } : { text: payload };
    };
    const refusalOf = (payload: MovePayload): string | null => whyRefused(this.current, move, read(payload));

    setHandler(
      moveUpdate(move),
      (...payload: MovePayload) => {
        const decision = { ...read(payload), move };
        return hasPatch('admit-moves') ? this.takeIfAdmitted(decision) : this.take(decision);
      },
      { validator: (...payload: MovePayload) => refuse(refusalOf(payload)) },
    );
    // Signals bypass validators, and have nobody to answer.
    setHandler(moveSignal(move), (...payload: MovePayload) => {
      const refusal = refusalOf(payload);
      const decision = { ...read(payload), move };
      if (refusal) log.warn(refusal);
      else if (hasPatch('admit-moves')) this.takeIfAdmitted(decision).catch((error: Error) => log.warn(error.message));
      else this.take(decision);
    });
  }

  /** Only the host can see the owner's mark. Moves go to it one at a time, so that what it notes is what is taken. */
  private takeIfAdmitted(decision: Decision): Promise<number> {
    const { move, mark = null } = decision;
    const wait = this.waitRevision;
    const whyTooLate = (): string | null =>
      whyRefused(this.current, move, decision) ??
      (wait === this.waitRevision ? null : `Cannot ${move} ${this.current.id}: it waits for something else now.`);

    const taking = this.lastMove.then(async () => {
      refuse(whyTooLate());
      refuse(await this.activities(`Admit the move: ${move}`).admitMove(move, wait, mark));
      refuse(whyTooLate());
      return this.take(decision);
    });
    this.lastMove = taking.catch(() => {});
    return taking;
  }

  /** Returns the revision that shows the move taken. */
  private take(decision: Decision): number {
    this.decision = decision;
    this.enter(this.workingPhase);
    return this.current.revision;
  }

  private activities(summary: string): Activities {
    return activitiesOn(this.current.host, summary, this.server.isMetered);
  }
}

function mayPush(status: Status, { outcome }: Ending): boolean {
  return outcome !== 'CANCELLED' && (isBatch(status) || (isRun(status) && status.checkpoint !== null));
}

function refuse(refusal: string | null): void {
  if (refusal) throw ApplicationFailure.nonRetryable(refusal, FAILURES.refusal);
}
