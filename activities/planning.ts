import * as z from 'zod';
import { Refusal } from '../src/base/errors.js';
import { validate } from '../src/base/validate.js';
import { openProject, requireRegistered } from '../src/engine/project.js';
import { admitBatch } from '../src/features/batch/admit.js';
import { surveyBatch } from '../src/features/batch/survey.js';
import { requestedDestination, saveDestination } from '../src/features/land/after-work.js';
import { admitWork, auditWork, planningOptions } from '../src/features/planning/admit.js';
import { recon } from '../src/features/planning/audit/recon.js';
import { report } from '../src/features/planning/audit/report.js';
import { scout } from '../src/features/planning/audit/scout.js';
import { sift } from '../src/features/planning/audit/sift.js';
import { vet } from '../src/features/planning/audit/vet.js';
import { DEFAULT_WAIT_MINUTES } from '../src/features/planning/choice.js';
import { admitIssues, chooseIssues } from '../src/features/planning/from-issues.js';
import { batchIdOf, handoverOf } from '../src/features/planning/handover.js';
import { publishPlan } from '../src/features/planning/issues.js';
import { preflightPlanning } from '../src/features/planning/preflight.js';
import type { PlanningPolicy, PlanningSpec } from '../src/features/planning/spec.js';
import { assignFindings } from '../src/features/planning/writing/assignment.js';
import { inspectPlan } from '../src/features/planning/writing/review.js';
import { savePlan, shelvePlan } from '../src/features/planning/writing/save.js';
import { dividePlan, retirePlan } from '../src/features/planning/writing/split.js';
import { draftPlan, scrutinizeDraft } from '../src/features/planning/writing/write.js';
import { openNight } from '../src/features/schedule/firing.js';
import type { PlanningStatus } from '../src/model/status/planning.js';
import type { PlanningKind } from '../src/model/status/words.js';
import type { Turn } from '../src/model/turn.js';
import { hasOwnersApproval } from '../src/system/store/approvals.js';
import { RunRecord } from '../src/system/store/records.js';
import type { SavedSchedule } from '../src/system/store/schedules.js';
import { currentContext, type Dependencies } from './dependencies.js';
import { type Opened, openRecord, scheduleIn, workInput } from './opening.js';

const auditInput = workInput
  .extend({
    audit: z.array(z.string().max(100)).max(20).default([]),
    options: planningOptions.omit({ issues: true }).default({}),
    schedule: z.string().optional(),
  })
  .strict();

export type OpenedPlanning = Opened<PlanningStatus> & { policy: PlanningPolicy; folder: string };

export function createPlanningActivities(dependencies: Dependencies) {
  const { home } = dependencies;
  const context = () => currentContext<PlanningSpec>(dependencies);
  // An activity's arguments come through Temporal too, so they cannot vouch for the owner.
  const isApproved = (): boolean => hasOwnersApproval(context().record);

  /** Only audits and a schedule's issues: a description from the port would become a plan, and a plan's gates are commands. */
  async function admitFromTemporal(id: string, kind: PlanningKind, input: unknown): Promise<void> {
    const onlyByCommand = new Refusal(
      'refused',
      'Only the improve command starts this workflow. Run it where the worker is.',
    );
    if (!['audit', 'audit-run', 'plan-run'].includes(kind)) throw onlyByCommand;
    const { schedule, options, ...given } = validate(auditInput, input, 'The workflow input');
    const { unattended, budget } = options;
    const night = schedule === undefined ? null : await openNight(home, schedule);
    const saved: Pick<SavedSchedule, 'options' | 'audit' | 'label'> = night?.saved ?? {
      ...given,
      options: { unattended, budget },
    };
    const project = night?.project ?? (await openProject(dependencies, requireRegistered(home, given.repository)));
    const asked = schedule
      ? { unattended: true, budget: saved.options.budget }
      : { wait: unattended ? 0 : DEFAULT_WAIT_MINUTES, ...options };
    const execution = kind === 'audit' ? null : { ...saved.options, unattended: asked.unattended };
    // A schedule that pushes must not be lent to work of another kind.
    const isItsOwnWork = kind === 'plan-run' ? !!saved.label : !!saved.audit;
    const destination =
      execution && isItsOwnWork
        ? await requestedDestination(project.repository, { ...execution, onto: night?.onto })
        : null;
    if (kind === 'plan-run') {
      if (!saved.label) throw onlyByCommand;
      const chosen = await chooseIssues(project, { label: saved.label }, execution);
      await admitIssues(project, id, chosen, asked, (workflow) => saveDestination(home, workflow, destination));
    } else {
      const work = await auditWork(project, saved.audit ?? [], execution);
      saveDestination(home, id, destination);
      await admitWork(project, id, work, asked);
    }
  }

  return {
    async openAdvisor(kind: PlanningKind, input: unknown, execution: string): Promise<OpenedPlanning> {
      const admit = (id: string) => admitFromTemporal(id, kind, input);
      const schedule = scheduleIn(dependencies, input);
      const opened = await openRecord<PlanningStatus>(dependencies, kind, execution, admit, schedule);
      const { spec, record } = context();
      return { ...opened, policy: spec.policy, folder: record.path() };
    },
    preflightAdvisor: () => preflightPlanning(context()),

    surveyRepository: (turn: Turn) => recon(context(), turn),
    scoutBeat: (turn: Turn, index: number) => scout(context(), turn, index),
    siftLeads: () => sift(context()),
    vetLeads: (turn: Turn) => vet(context(), turn),
    rankFindings: () => report(context()),

    assignFindings: async (numbers: number[]) => assignFindings(context(), numbers),
    inspectPlan: (key: string) => inspectPlan(context(), key),
    dividePlan: (turn: Turn) => dividePlan(context(), turn),
    draftPlan: (turn: Turn, key: string, round: number) => draftPlan(context(), turn, key, round),
    scrutinizeDraft: (turn: Turn, key: string, round: number) => scrutinizeDraft(context(), turn, key, round),
    saveDraft: (key: string, round: number, launcherApproved: boolean) =>
      savePlan(context(), key, round, launcherApproved && isApproved()),
    shelveDraft: (key: string, onItsMerits: boolean) => shelvePlan(context(), key, onItsMerits),
    hasOwnersApproval: async () => isApproved(),
    retirePlan: () => retirePlan(context()),

    publishPlan: (key: string, confirmed: boolean) => publishPlan(context(), key, confirmed && isApproved()),
    async handOverPlans(keys: string[], budget: number | null): Promise<string> {
      const planning = context();
      const id = batchIdOf(planning);
      if (new RunRecord(home, id).status()) return id;
      const { project, files, options } = await handoverOf(planning, keys, budget);
      const survey = await surveyBatch(project, { files, scheduled: true }, options);
      return admitBatch(project, id, survey, options, planning.record.id).id;
    },
  };
}
