import type { Activities } from '../activities/index.js';
import type { Status } from '../src/model/status/common.js';
import { isOutage, type Reason } from '../src/model/status/words.js';
import type { AgentFailure, AgentResult, FailureKind, Turn } from '../src/model/turn.js';
import { tokensSpent } from '../src/model/usage.js';
import { hasPatch } from './patches.js';
import type { Ending, Session } from './session.js';

/** One question to one agent. */
export interface Call<T> {
  /** Shown in the web UI. */
  summary: string;
  /** Begins its jobs' keys. */
  name: string;
  /** The thread to continue, if any. */
  thread?: string | null;
  /** The reason to wait with, if the agent gives no usable reply. */
  reasons: Record<'timeout' | 'invalid' | 'failed', Reason>;
  start: (activities: Activities, turn: Turn) => Promise<AgentResult<T>>;
}

export interface Answer<T> {
  reply: T;
  thread: string | null;
}

/** If `ending` is set, the calls without an answer have used up their recovery. */
export interface Answers<T> {
  answers: (Answer<T> | null)[];
  ending: Ending | null;
}

/** With the reason that the run would wait for. */
type Failure = AgentFailure & { reason: Reason };

const FIRST_BACKOFF_MS = 5000;
const LONGEST_BACKOFF_MS = 30 * 60_000;
/** About four days of back-off. After that a person is needed, and history stays bounded. */
const MAX_TIMED_RETRIES = 200;

export function inconclusiveAs(reason: Reason): Call<unknown>['reasons'] {
  return { timeout: reason, invalid: reason, failed: reason };
}

/** The policy for model work: nothing is repeated without a person's word, given now or beforehand. */
export class Agents {
  private turns = 0;
  private recovered = false;
  private outages = 0;

  constructor(
    private readonly session: Session<Status>,
    private readonly unattended: boolean,
  ) {}

  /** Asks all at once. After a wait, only those that gave no answer are asked again. */
  async ask<T>(calls: Call<T>[]): Promise<Answers<T>> {
    const slots = calls.map((call) => ({
      call,
      resume: { thread: call.thread ?? null, interruption: null } as AgentFailure['resume'],
      answer: null as Answer<T> | null,
    }));
    for (;;) {
      const open = slots.filter(({ answer }) => !answer);
      const tokens = this.share(open.length);
      const failures = await Promise.all(
        open.map(async (slot) => {
          const result = await this.takeTurn(slot.call, {
            ...slot.resume,
            tokens,
            key: `${slot.call.name}-${++this.turns}`,
          });
          if ('reply' in result) slot.answer = { reply: result.reply, thread: result.thread };
          else slot.resume = result.failure.resume;
          return 'reply' in result ? [] : [{ ...result.failure, reason: reasonFor(slot.call, result.failure.kind) }];
        }),
      );
      const ending = await this.overcome(failures.flat());
      if (ending || !failures.flat().length) return { answers: slots.map(({ answer }) => answer), ending };
    }
  }

  async askOne<T>(call: Call<T>): Promise<Answer<T> | Ending> {
    const { answers, ending } = await this.ask([call]);
    return answers[0] ?? (ending as Ending);
  }

  private async takeTurn<T>(call: Call<T>, turn: Turn): Promise<AgentResult<T>> {
    const { usage } = this.session.status;
    if (turn.tokens !== null && turn.tokens < 1) {
      const resume = { thread: turn.thread, interruption: turn.interruption };
      return { usage, failure: { kind: 'token_budget_exhausted', detail: '', resetsAt: null, resume } };
    }
    const result = await this.session.step(call.summary, (activities) => call.start(activities, turn));
    this.session.noteUsage(result.usage);
    return result;
  }

  /** Waits until the failed calls may be tried again, or says how the work ends. */
  private async overcome(failures: Failure[]): Promise<Ending | null> {
    const counted = failures.filter(({ kind }) => !isOutage(kind));
    const outages = failures.filter(({ kind }) => isOutage(kind));
    const outage = outages.find(({ kind }) => kind === 'provider_refused') ?? outages[0];
    const failure = counted.find(({ kind }) => kind === 'token_budget_exhausted') ?? counted[0];
    this.session.note({ outage: outage && isOutage(outage.kind) ? outage.kind : null });
    if (!outage) this.outages = 0;
    if (failure) return this.recoverOnce(failure);
    if (outage) await this.waitOut(outage);
    return null;
  }

  private async recoverOnce({ kind, reason, ...failure }: Failure): Promise<Ending | null> {
    const { budget, firstBudget, usage } = this.session.status;
    const overBudget = kind === 'token_budget_exhausted';
    const detail = overBudget
      ? `The token budget is used up: ${tokensSpent(usage)} spent. The work so far is kept.`
      : failure.detail;
    if (this.recovered) return { outcome: 'BLOCK', reason, detail: `${detail} The one recovery has been used.` };
    this.recovered = true;
    // --unattended is the owner's word for the recovery, but never for more tokens than they allowed.
    if (this.unattended && !overBudget) {
      this.session.warn([`${detail} It was recovered, as --unattended allows once.`]);
      return null;
    }
    const decision = await this.session.wait({ outcome: 'INCONCLUSIVE', reason, detail }, ['recover']);
    const again = overBudget && firstBudget && hasPatch('budget-with-any-recovery') ? firstBudget : budget;
    const allowance = decision?.budget ?? (overBudget ? again : null);
    if (allowance) this.session.allow(allowance);
    return null;
  }

  private async waitOut({ reason, detail, resetsAt }: Failure): Promise<void> {
    const untilReset = resetsAt ? Date.parse(resetsAt) - Date.now() : 0;
    const backoff = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** this.outages);
    // Time does not fix a refusal.
    const timed = this.unattended && reason !== 'provider_refused' && this.outages < MAX_TIMED_RETRIES;
    await this.session.wait({ outcome: 'INCONCLUSIVE', reason, detail }, ['recover'], {
      timeoutMs: timed ? Math.max(backoff, untilReset + FIRST_BACKOFF_MS) : undefined,
      quietly: timed && this.outages > 0,
    });
    this.outages++;
  }

  private share(calls: number): number | null {
    const { budget, usage } = this.session.status;
    return budget === null ? null : Math.floor((budget - tokensSpent(usage)) / calls);
  }
}

function reasonFor(call: Call<unknown>, kind: FailureKind): Reason {
  return kind === 'timeout' || kind === 'invalid' || kind === 'failed' ? call.reasons[kind] : kind;
}
