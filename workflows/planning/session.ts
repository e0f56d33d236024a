import type { OpenedPlanning } from '../../activities/planning.js';
import type { PlanningPolicy } from '../../src/features/planning/spec.js';
import type { WorkInput } from '../../src/model/inputs.js';
import type { PlanningStatus, PlanResult, Question } from '../../src/model/status/planning.js';
import type { PlanningKind } from '../../src/model/status/words.js';
import { open } from '../activities.js';
import { Agents } from '../agents.js';
import { hasPatch } from '../patches.js';
import { type Ending, Session } from '../session.js';

export type Step = Promise<Ending | undefined>;

export async function openPlanning(kind: PlanningKind, input: WorkInput): Promise<Planning> {
  return new Planning(await open(input, (activities, execution) => activities.openAdvisor(kind, input, execution)));
}

/** What the advisor's steps share. */
export class Planning {
  readonly session: Session<PlanningStatus>;
  readonly policy: PlanningPolicy;
  /** The record's folder, to tell a person where paid work is kept. */
  readonly folder: string;
  /** Whether there is a person to ask. One who let a deadline pass is not there. */
  attended: boolean;

  constructor(opened: OpenedPlanning) {
    this.session = new Session(opened);
    this.policy = opened.policy;
    this.folder = opened.folder;
    this.attended = opened.policy.waitMinutes > 0;
  }

  conclude(work: () => Promise<Ending>): Promise<PlanningStatus> {
    const { session } = this;
    return session.conclude(async () => {
      session.enter('preflight');
      const detail = await session.step('Snapshot and preflight', (on) => on.preflightAdvisor());
      const ending: Ending = detail
        ? { outcome: 'STOPPED', reason: 'environment_preflight_failed', detail }
        : await work();
      // A batch tells of its own end.
      const { status } = session;
      if (!status.batch)
        await session.notify({ ...status, ...ending, phase: 'finished', revision: status.revision + 1 });
      return ending;
    });
  }

  /** Each stage has a recovery of its own, so that one bad reply early on does not put all later work at risk. */
  agents(): Agents {
    return new Agents(this.session, this.policy.unattended);
  }

  /** Silence is never consent. */
  async confirm(reason: Question, detail: string): Promise<boolean> {
    return this.attended && this.askOwner(reason, detail);
  }

  /** Waits until the owner approves, or anyone rejects. */
  async askOwner(reason: Question, question: string): Promise<boolean> {
    const { session } = this;
    for (let detail = question; ; ) {
      const decision = await session.wait({ outcome: 'INCONCLUSIVE', reason, detail }, ['approve', 'reject']);
      if (decision?.move !== 'approve') return false;
      if (reason !== 'issue_approval' && !hasPatch('owner-confirms')) return true;
      if (await session.step('See who approved', (on) => on.hasOwnersApproval())) return true;
      detail = `${question} An approval through Temporal's port does not count: use the improve command on ${session.status.host}.`;
    }
  }

  ready(): PlanResult[] {
    return this.session.status.plans.filter(({ verdict }) => verdict === 'READY');
  }

  notePlan(key: string, changes: Partial<PlanResult>): void {
    const { plans } = this.session.status;
    this.session.note({ plans: plans.map((plan) => (plan.key === key ? { ...plan, ...changes } : plan)) });
  }
}
