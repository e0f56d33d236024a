import { type Needs, requireReady, runPreflight } from '../../engine/preflight.js';
import { tryGates } from '../../engine/trial.js';
import { gateFrom } from '../../plan/gates/declared.js';
import { snapshotOf } from './ask.js';
import { scanForSecrets } from './secrets.js';
import type { PlanningContext } from './spec.js';

/** Makes the snapshot and proves, without a token, that the work can be done. Returns what is wrong, or null. */
export async function preflightPlanning(context: PlanningContext): Promise<string | null> {
  const { execution, settings } = context.spec;
  // Setup or a configured gate that fails on the base would stop every plan, after the audit had been paid for.
  const setup = execution ? (execution.setup ?? settings.setup ?? []) : [];
  const gates = execution ? settings.gates.map((gate) => gateFrom(gate)) : [];

  const { failure } = await runPreflight(context, async (warnings) => {
    const needs: Needs = {
      key: 'preflight',
      checkout: await snapshotOf(context),
      owner: 'gates',
      setup: [],
      probes: [],
      programs: [],
      models: [],
    };
    await Promise.all([requireReady(context, needs, warnings), scanForSecrets(context)]);
    // Not in the agents' snapshot, which must not get the user's ignored files.
    if (setup.length || gates.length)
      await tryGates(context, {
        key: 'preflight',
        configuredKey: 'preflight',
        side: 'base',
        setup,
        gates,
        provesSetup: true,
      });
  });
  return failure?.detail ?? null;
}
