import { CommandFailure } from '../../../engine/command.js';
import { tryGates } from '../../../engine/trial.js';
import { onlyLooks } from '../../../plan/gates/gate.js';
import { testFilesAmong } from '../../../plan/test-files.js';
import { withLock } from '../../../system/process/lock.js';
import type { PlanningContext } from '../spec.js';
import type { Assignment } from './assignment.js';
import type { Draft } from './draft.js';
import { type Frame, gatesOf } from './render.js';

export const PROVES_NOTHING =
  'Every check passes already, before any work is done, so the checks cannot tell whether it was done. Add a test file to the scope, and a check that runs the tests: Improve will try the new test without the change. Only where nothing can be tested, add a search for the new text. If the work must change no behaviour and no such check exists, keep them and say so in `testPlan`.';

/** Whether a new plan's checks all pass on the commit that it was written for. False if that cannot be known. */
export async function passesBeforeTheWork(
  context: PlanningContext,
  key: string,
  draft: Draft,
  { original, outsider, needs, dependsOn = [] }: Assignment,
  frame: Frame,
): Promise<boolean> {
  // Commands that come of a stranger's words wait for the owner, and a dependent plan starts from another commit.
  if (original || outsider || needs.length || dependsOn.length) return false;
  const { settings, execution } = context.spec;
  const gates = gatesOf(draft, frame);
  // The run's proof will show whether those tests notice the change.
  const writesTests =
    testFilesAmong(
      draft.inScope.map(({ path }) => path),
      settings.tests,
    ).length > 0;
  if (writesTests && gates.some(({ command }) => !onlyLooks(command))) return false;
  const setup = execution?.setup ?? [...new Set([...(settings.setup ?? []), ...draft.setup])];
  // Not in the agents' snapshot, which must not get the user's ignored files.
  const request = { key, configuredKey: key, side: 'base' as const, setup, gates };
  const trial = async (): Promise<boolean> => (await tryGates(context, request)).every(({ passed }) => passed);
  return withLock(context.record.path('trial.lock'), trial, context.signal).catch((error) => {
    if (error instanceof CommandFailure) return false;
    throw error;
  });
}
