import { sideCheckout } from '../../engine/checkouts.js';
import { type Needs, requireReady, runPreflight } from '../../engine/preflight.js';
import { snapshotOf } from './ask.js';
import { scanForSecrets } from './secrets.js';
import type { PlanningContext } from './spec.js';

/** Makes the snapshot and proves, without a token, that the work can be done. Returns what is wrong, or null. */
export async function preflightPlanning(context: PlanningContext): Promise<string | null> {
  const { execution, settings } = context.spec;
  // Setup or a configured gate that fails on the base would stop every plan, after the audit had been paid for.
  const setup = execution ? (execution.setup ?? settings.setup ?? []) : [];
  const gates = execution ? settings.gates : [];

  const { failure } = await runPreflight(context, async (warnings) => {
    const snapshot = await snapshotOf(context);
    // The agents' snapshot must not get the user's ignored files, which those commands may need.
    const checkout = setup.length || gates.length ? await sideCheckout(context, 'base', { include: true }) : snapshot;
    const needs: Needs = { key: 'preflight', checkout, owner: 'gates', setup, gates, probes: [], programs: [] };
    await Promise.all([requireReady(context, needs, warnings), scanForSecrets(context)]);
  });
  return failure?.detail ?? null;
}
