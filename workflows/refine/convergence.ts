import type { Activities } from '../../activities/index.js';
import type { Opened } from '../../activities/opening.js';
import { shellWord } from '../../src/base/text/plain.js';
import type { ConvergePolicy } from '../../src/features/refine/proposed/admit.js';
import type { PassResult, Written } from '../../src/features/refine/proposed/pass.js';
import type { Halt } from '../../src/features/refine/proposed/render.js';
import type { ConvergeStatus, Question } from '../../src/model/status/refine.js';
import type { AgentResult, Turn } from '../../src/model/turn.js';
import { tokensSpent, type Usage } from '../../src/model/usage.js';
import { Agents } from '../agents.js';
import { type Ending, Session } from '../session.js';
import { editedMeanwhile, REASONS } from './shared.js';

export type OpenedConvergence = Opened<ConvergeStatus> & { policy: ConvergePolicy };

const CONVERGED: Halt = { reason: 'none', detail: 'Every closure check is met.' };
const OUT_OF_TOKENS: Halt = { reason: 'token_limit', detail: 'The token budget is used up.' };
const OUT_OF_TIME: Halt = { reason: 'time_limit', detail: 'The time limit has passed.' };
const STALLED: Halt = { reason: 'other', detail: 'Three passes in a row brought nothing new, with checks unmet.' };
const CANCELLED: Halt = { reason: 'user_requested', detail: 'It was cancelled.' };

/** The steps of `convergePlan`. Each that can end the passes returns why, or null. */
export class Convergence {
  readonly session: Session<ConvergeStatus>;
  private readonly agents: Agents;
  private readonly policy: ConvergePolicy;

  constructor(opened: OpenedConvergence) {
    this.session = new Session(opened);
    this.policy = opened.policy;
    this.agents = new Agents(this.session, opened.policy.unattended);
  }

  ready(): Ending {
    this.session.note({ stopReason: 'none' });
    return { outcome: 'DONE', reason: 'ready', detail: 'Plan is ready.' };
  }

  limitReached(): Halt | null {
    const { usage, workedMs } = this.session.status;
    if (this.isOverBudget(usage)) return OUT_OF_TOKENS;
    return workedMs >= this.policy.timeLimitMs ? OUT_OF_TIME : null;
  }

  async pass(): Promise<Halt | null> {
    const iteration = this.session.status.iteration + 1;
    this.session.enter(`pass ${iteration}`);
    const answer = await this.agents.askOne({
      summary: `Pass ${iteration}`,
      name: `pass-${iteration}`,
      reasons: REASONS,
      start: (activities, turn) => this.takeTurn(activities, turn, iteration),
    });
    if (!('reply' in answer)) return { reason: 'tool_limit', detail: String(answer.detail) };
    if ('reason' in answer.reply) return answer.reply;

    const { unmet, stalled, question } = answer.reply;
    this.session.note({ iteration, unmet });
    const wasAsked = question !== null && (await this.settle(question));
    if (!unmet.length) return CONVERGED;
    return stalled && !wasAsked ? STALLED : null;
  }

  async close(halt: Halt): Promise<Ending> {
    const { savedAt, whyKept } = await this.write(halt);
    const { file, iteration } = this.session.status;
    if (savedAt && whyKept === 'edited') return editedMeanwhile(file, savedAt);
    if (halt.reason === 'none') {
      return { outcome: 'DONE', reason: null, detail: `Converged at iteration ${iteration}. Rewrote ${file}` };
    }
    const fate = !savedAt
      ? 'No pass was finished, so the plan is as it was.'
      : whyKept
        ? `No pass met the contract's form, so the plan is as it was. The last draft is in ${savedAt}`
        : `The best plan so far is in ${file}`;
    const next = `improve refine --converge ${shellWord(file)}`;
    return { outcome: 'STOPPED', reason: halt.reason, detail: `${halt.detail} ${fate}`, next };
  }

  async keepDraft(): Promise<void> {
    await this.write(CANCELLED);
  }

  /**
   * A failure that ends the passes comes back as a reply, so that the best plan is written instead of waiting for
   * more tokens. Failures are counted in the status, since `Agents` forgets its one recovery at continue-as-new.
   */
  private async takeTurn(on: Activities, turn: Turn, iteration: number): Promise<AgentResult<PassResult | Halt>> {
    const began = Date.now();
    const result = await on.convergePass(turn, iteration);
    const { workedMs, failures } = this.session.status;
    this.session.note({ workedMs: workedMs + Date.now() - began });
    if (!('failure' in result)) return result;

    const { usage, failure } = result;
    const halt = (reply: Halt) => ({ usage, reply, thread: null, job: turn.key });
    if (failure.kind === 'token_budget_exhausted' || this.isOverBudget(usage)) return halt(OUT_OF_TOKENS);
    if (!(failure.kind in REASONS)) return result;
    this.session.note({ failures: failures + 1 });
    return failures
      ? halt({ reason: 'tool_limit', detail: `${failure.detail} The one recovery has been used.` })
      : result;
  }

  /** Puts the question to the owner if the profile allows it and none has been put. Returns whether it was. */
  private async settle(question: Question): Promise<boolean> {
    const { asks, answerWithinMs } = this.policy;
    const { iteration, question: earlier } = this.session.status;
    const lock = (answer: string | null) =>
      this.session.step('Lock the answer', (on) => on.lockAnswer(iteration, answer));
    if (earlier || asks === 'none' || (asks === 'blocking' && !question.blocking)) {
      this.session.warn([`Settled by its default: ${question.text} ${await lock(null)}`]);
      return false;
    }
    this.session.note({ question: { ...question, answer: null } });
    const stop = { outcome: 'INCONCLUSIVE', reason: 'question', detail: question.text } as const;
    const decision = await this.session.wait(stop, ['answer'], { timeoutMs: answerWithinMs });
    const answer = await lock(decision?.text ?? null);
    this.session.note({ question: { ...question, answer } });
    if (!decision) this.session.warn([`Nobody answered in time, so the default applies: ${question.text} ${answer}`]);
    return true;
  }

  private async write(halt: Halt): Promise<Written> {
    const { iteration } = this.session.status;
    const written = await this.session.step('Write the plan', (on) => on.writeBestPlan(iteration, halt));
    this.session.note({ savedAt: written.savedAt, stopReason: halt.reason });
    return written;
  }

  private isOverBudget(usage: Usage): boolean {
    const { budget } = this.session.status;
    return budget !== null && tokensSpent(usage) >= budget;
  }
}
