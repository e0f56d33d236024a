import { CancellationScope, continueAsNew, getExternalWorkflowHandle, workflowInfo } from '@temporalio/workflow';
import type { Opened } from '../activities/opening.js';
import { outageOf, type Start, skipTheRest, startable } from '../src/features/batch/scheduler.js';
import { type BatchInput, WORKFLOW_TYPES } from '../src/model/inputs.js';
import { commandFor } from '../src/model/moves.js';
import type { BatchStatus, Entry } from '../src/model/status/batch.js';
import { summarize } from '../src/model/status/batch.js';
import { sumUsage } from '../src/model/usage.js';
import { summaryOf } from '../src/model/web-ui-text.js';
import { open } from './activities.js';
import { startRecorded } from './children.js';
import { isHistoryLong } from './history.js';
import { type Ending, Session } from './session.js';

type Batch = Session<BatchStatus>;

/** Many plans, one child each, until nothing can move without a person. `carried` is for continue-as-new alone. */
export async function executeBatch(input: BatchInput, carried?: Opened<BatchStatus>): Promise<BatchStatus> {
  const continued = workflowInfo().continuedFromExecutionRunId ? carried : undefined;
  const opened = continued ?? (await open(input, (activities, execution) => activities.openBatch(input, execution)));
  const batch = new Session(opened);

  const work = async (): Promise<Ending> => {
    for (;;) {
      await startReadyPlans(batch);
      if (!isWorking(batch)) return close(batch);
      batch.publish({ phase: 'running', outage: outageOf(batch.status.entries) });
      await awaitRuns(batch);
      if (isHistoryLong()) await continueAsNew<typeof executeBatch>(input, { ...opened, status: batch.status });
    }
  };
  return batch.conclude(work, () => cancelRuns(batch));
}

async function startReadyPlans(batch: Batch): Promise<void> {
  const nextStarts = (): Start[] => startable(batch.status.entries, batch.status.jobs, batch.status.budget);
  // A plan that is skipped frees its place, so the question is asked again.
  for (let starts = nextStarts(); starts.length; starts = nextStarts()) {
    if (CancellationScope.current().consideredCancelled) await CancellationScope.current().cancelRequested;
    await CancellationScope.nonCancellable(() => Promise.all(starts.map((start) => startPlan(batch, start))));
  }
}

async function startPlan(batch: Batch, start: Start): Promise<void> {
  const { run, plan } = batch.status.entries[start.index] as Entry;
  const admitted = await batch.step(`Admit plan ${summaryOf(plan.id)}`, (on) => on.admitEntry(run, start));
  update(batch, (_, index) => (index === start.index ? admitted : {}));
  if (admitted.own) await startRecorded(batch.status, WORKFLOW_TYPES.run, { id: run, title: plan.title }, plan.path);
}

async function awaitRuns(batch: Batch): Promise<void> {
  const known = batch.status.entries
    .filter(isOpen)
    .map(({ run, state, checkpoint, outage, usage }) => ({ run, state, checkpoint, outage, usage }));
  const changed = await batch.step('Wait for a run to move', (on) => on.awaitRuns(known));
  update(batch, (entry) => {
    const brief = isOpen(entry) && changed.find(({ run }) => run === entry.run);
    return brief ? { ...brief, tip: brief.checkpoint } : {};
  });
}

async function close(batch: Batch): Promise<Ending> {
  const entries = skipTheRest(batch.status.entries);
  const passed = entries.filter(({ checkpoint }) => checkpoint).length;
  const waiting = entries.filter(({ state }) => state === 'waiting').length;
  const ending: Ending = {
    outcome: passed === entries.length ? 'APPROVE' : waiting ? 'INCONCLUSIVE' : 'BLOCK',
    reason: outageOf(entries),
    detail: summarize(entries, batch.status.warnings),
    next: entries.length ? commandFor('report', batch.status.id) : null,
  };
  batch.note({ entries });
  await batch.notify({ ...batch.status, ...ending, phase: 'finished', revision: batch.status.revision + 1 });
  return ending;
}

async function cancelRuns(batch: Batch): Promise<void> {
  const isOursAndOpen = (entry: Entry): boolean => entry.own && isOpen(entry);
  // A run that has just ended cannot be cancelled, and need not be.
  await Promise.allSettled(
    batch.status.entries.filter(isOursAndOpen).map(({ run }) => getExternalWorkflowHandle(run).cancel()),
  );
  while (batch.status.entries.some(isOursAndOpen)) await awaitRuns(batch);
  update(batch, ({ state }) => (state === 'pending' ? { state: 'skipped', reason: 'cancelled' } : {}));
}

function update(batch: Batch, changesTo: (entry: Entry, index: number) => Partial<Entry>): void {
  const entries = batch.status.entries.map((entry, index) => ({ ...entry, ...changesTo(entry, index) }));
  batch.note({ entries, usage: sumUsage(entries.filter(({ own }) => own).map(({ usage }) => usage)) });
}

function isOpen({ state }: Entry): boolean {
  return state === 'working' || state === 'waiting';
}

function isWorking(batch: Batch): boolean {
  return batch.status.entries.some(({ state }) => state === 'working');
}
