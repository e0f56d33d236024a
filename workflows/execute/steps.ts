import { CancellationScope } from '@temporalio/workflow';
import type { OpenedRun } from '../../activities/execute.js';
import { head } from '../../src/base/text/plain.js';
import type { Revision } from '../../src/features/execute/executor.js';
import type { Examined } from '../../src/features/execute/finding-scripts.js';
import type { Verdict } from '../../src/features/execute/review.js';
import { traitsOf } from '../../src/model/commands.js';
import type { Policy } from '../../src/model/policy.js';
import { holdReason } from '../../src/model/policy.js';
import { attentionOf } from '../../src/model/status/attention.js';
import { causeOf, describeCause } from '../../src/model/status/cause.js';
import type { Stop } from '../../src/model/status/common.js';
import { numberFindings } from '../../src/model/status/findings.js';
import {
  type Finding,
  NOTHING_SHOWN,
  REVIEWERS,
  type Round,
  type RoundName,
  type RunStatus,
} from '../../src/model/status/run.js';
import type { Move } from '../../src/model/status/words.js';
import { upgradeProof, upgradeStatus } from '../../src/model/upgrade.js';
import { Agents, inconclusiveAs } from '../agents.js';
import { hasPatch } from '../patches.js';
import { type Ending, Session } from '../session.js';

type Step = Promise<Ending | undefined>;

const HELD: Stop = {
  outcome: 'APPROVE',
  reason: 'held',
  detail: 'Nothing stands against it, and it is held for you.',
};

const UNPROVEN: Stop = {
  ...HELD,
  detail: 'Nothing stands against it, and it is held for you, since no gate notices the change.',
};

const REPLIED: Ending = { outcome: 'DONE', reason: null, detail: 'It has answered the feedback, and changed nothing.' };

/** The steps of a plan's run. The workflows in `index.ts` put them in order. */
export class PlanSteps {
  readonly session: Session<RunStatus>;
  private readonly agents: Agents;
  private readonly policy: Policy;
  private thread: string | null;
  private request: string | null = null;

  constructor(opened: OpenedRun) {
    this.session = new Session({ ...opened, status: upgradeStatus(opened.status) });
    this.policy = opened.policy;
    this.thread = opened.thread ?? null;
    this.agents = new Agents(this.session, opened.policy.unattended);
  }

  async preflight(): Step {
    const { session } = this;
    session.enter('preflight');
    await this.markInProgress();
    for (let attempt = 1; ; attempt++) {
      const { failure, warnings, deferred } = await session.step('Worktree and preflight', (on) =>
        on.preflight(attempt),
      );
      session.warn(warnings);
      if (deferred) session.note({ deferred });
      if (!failure) return;
      const { mutated, detail } = failure;
      if (mutated) return { outcome: 'BLOCK', reason: 'environment_preflight_mutated_candidate', detail };
      if (attempt > 1) return { outcome: 'BLOCK', reason: 'environment_preflight_failed', detail };
      await session.wait({ outcome: 'STOPPED', reason: 'environment_preflight_failed', detail }, ['resume']);
    }
  }

  async scrutinize(): Step {
    if (!this.policy.scrutinize) return;
    this.session.enter('scrutinizing');
    const answer = await this.agents.askOne({
      summary: 'Plan critic',
      name: 'scrutiny',
      reasons: inconclusiveAs('review_inconclusive'),
      start: (on, turn) => on.scrutinize(turn),
    });
    if ('outcome' in answer) return answer;
    this.session.note({ planFindings: answer.reply.findings });
    if (answer.reply.approved) return;
    return { outcome: 'BLOCK', reason: 'plan_rejected', detail: 'The plan did not survive scrutiny.' };
  }

  execute(): Step {
    this.session.enter('executing');
    return this.askExecutor(null);
  }

  async revise(): Step {
    if (this.policy.isLastRound) return this.blocked();
    this.session.enter('revising');
    return this.askExecutor({ request: this.request });
  }

  async reopen(): Step {
    this.session.note({ cause: null });
    this.session.enter('repairing');
    await this.markInProgress();
    return undefined;
  }

  /** One round: capture, gates and scope, then both reviewers at once. */
  async judge(name: RoundName): Step {
    const { session } = this;
    session.enter('checking');
    const candidate = await session.step('Capture the candidate', (on) => on.capture(name));
    const checks = await session.step('Gates and scope', (on) => on.check(name));
    const { tree, gates, outOfScope, findings, scripts, diffstat, isEmpty = diffstat.files === 0 } = checks;
    const unapproved = this.mayRevise(name) ? 'REVISE' : 'BLOCK';
    const round: Round = { name, tree, verdict: unapproved, gates, outOfScope, findings, scripts, reviewed: false };
    session.note({
      candidate,
      diffstat,
      message: checks.message ?? null,
      files: checks.files ?? [],
      ...NOTHING_SHOWN,
      proof: upgradeProof(checks.proof),
    });

    // The one revision should hear every objection. After it, reviewing a failed candidate would only burn tokens.
    if (!checks.passed && (!this.mayRevise(name) || isEmpty)) return this.noteRound(round);

    return this.review(round, checks.passed);
  }

  /** Both reviewers and the proof at once, and then the findings' scripts. */
  private async review(round: Round, hasPassed: boolean): Step {
    const { session } = this;
    const { name } = round;
    session.enter('reviewing');
    const isExamined = hasPatch('evidence');
    const [{ answers, ending }] = await Promise.all([
      this.agents.ask(
        REVIEWERS.map((reviewer) => ({
          summary: reviewer === 'advisor' ? 'Advisor pass' : 'Critic',
          name: 'turn',
          reasons: inconclusiveAs('review_inconclusive'),
          start: (on, turn) => on.review(turn, name, reviewer),
        })),
      ),
      isExamined && session.step('Do the gates notice the change?', (on) => on.prove(name)),
    ]);
    const verdicts = answers.map((answer) => answer?.reply);
    const { findings, moreFindings, ...shown } = isExamined
      ? await session.step("Run the findings' scripts", (on) => on.examine(name))
      : asAnswered(session.status, round, verdicts);
    session.note(shown);
    const approved = hasPassed && verdicts.every((verdict) => verdict?.approved);
    this.noteRound({
      ...round,
      verdict: approved ? 'APPROVE' : ending ? 'BLOCK' : round.verdict,
      findings,
      moreFindings,
      reviewed: true,
      reusedFrom: [...new Set(verdicts.flatMap((verdict) => verdict?.reusedFrom ?? []))],
    });
    return ending ?? undefined;
  }

  /** Goes on only if the round was not approved, or a person sent it back. */
  async checkpointIfApproved(): Step {
    const { session } = this;
    const round = session.status.rounds.at(-1);
    if (round?.verdict !== 'APPROVE') return;
    const moves: Move[] = this.mayRevise(round.name) ? ['approve', 'revise', 'reject'] : ['approve', 'reject'];

    let message: string | null = null;
    for (let stop = this.whyHeld(); ; ) {
      const decision = stop && (await session.wait(stop, moves));
      if (decision?.move === 'reject')
        return { outcome: 'BLOCK', reason: 'rejected', detail: decision.message ?? 'You rejected it.' };
      if (decision?.move === 'revise') return this.sendBack(round, String(decision.text));
      message = decision?.message ?? message;

      session.enter('committing');
      // A commit that exists must be reported, so a cancellation waits for the answer.
      const result = await CancellationScope.nonCancellable(() =>
        session.step('Checkpoint', (on) => on.checkpoint(round.tree, message)),
      );
      if ('commit' in result) {
        session.note({ checkpoint: result.commit });
        return { outcome: 'APPROVE', reason: null, detail: null };
      }
      stop = { outcome: 'APPROVE', reason: 'checkpoint_failed', detail: result.failure };
    }
  }

  verdict(): Ending {
    if (this.session.status.rounds.at(-1)?.verdict !== 'APPROVE') return this.blocked();
    return { outcome: 'APPROVE', reason: null, detail: 'It passed its gates and both reviews. Nothing was committed.' };
  }

  blocked(): Ending {
    const last = this.session.status.rounds.at(-1);
    const moves: Move[] = last?.name === '2' && !last.reviewed ? ['repair'] : [];
    // A plan's gates are meant to fail on its base. Those of a person's branch are not.
    const detail = describeCause(last, { namesRedBase: !traitsOf(this.session.status).commits });
    return { outcome: 'BLOCK', reason: 'round_cap', cause: causeOf(last), detail, moves };
  }

  private mayRevise(round: RoundName): boolean {
    return round === '1' && traitsOf(this.session.status).hasExecutor && !this.policy.isLastRound;
  }

  private whyHeld(): Stop | null {
    const reason = holdReason(this.policy, this.session.status.proof);
    if (reason === 'unproven' && hasPatch('hold-unproven')) return UNPROVEN;
    return reason && HELD;
  }

  private async askExecutor(revision: Revision | null): Step {
    const answer = await this.agents.askOne({
      summary: revision ? 'Executor: revision' : 'Executor',
      name: 'executor',
      thread: this.thread,
      reasons: { timeout: 'executor_timeout', invalid: 'executor_report_invalid', failed: 'executor_failed' },
      start: (on, turn) => on.execute(turn, revision),
    });
    if ('outcome' in answer) return answer;
    this.thread = answer.thread;
    const { stoppedBecause: detail, notes = [] } = answer.reply;
    this.session.note({ notes: [...new Set([...this.session.status.notes, ...notes])] });
    if (detail === null && answer.reply.hasOnlyReplied) return REPLIED;
    return detail === null ? undefined : { outcome: 'STOPPED', reason: 'executor_stopped', detail };
  }

  private sendBack(round: Round, request: string): undefined {
    this.request = request;
    const finding: Finding = {
      source: 'person',
      severity: 'MAJOR',
      file: null,
      line: null,
      problem: head(request, 1000),
      fix: '',
      survived: false,
    };
    return this.noteRound({ ...round, verdict: 'REVISE', findings: [...round.findings, finding] });
  }

  private noteRound(round: Round): undefined {
    const earlier = this.session.status.rounds.slice(0, round.name === '1' ? 0 : 1);
    this.session.note({ rounds: numberFindings([...earlier, round]) });
  }

  private async markInProgress(): Promise<void> {
    this.session.warn(await this.session.step('Mark the plan IN PROGRESS', (on) => on.markInProgress()));
  }
}

/** For a round whose reviews began under an earlier release. */
function asAnswered(status: RunStatus, round: Round, verdicts: (Verdict | undefined)[]): Examined {
  const { rulings = [], extraPaths = [] } = verdicts[0] ?? {};
  const shown = { proof: status.proof, rulings, extraPaths };
  return {
    ...shown,
    attention: attentionOf({ ...status, ...shown }),
    findings: [...round.findings, ...verdicts.flatMap((verdict) => verdict?.findings ?? [])],
    moreFindings: 0,
  };
}
