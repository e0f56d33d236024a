import { allOrFirstError } from '../base/settle.js';
import { localPortsAmong } from '../system/network/hosts.js';
import { accessOf } from '../system/store/settings.js';
import type { StepContext } from './context.js';
import { hasOwnLoopback } from './sandbox/network.js';

/** Runs two passes of gates at once if they cannot disturb each other, and else one after the other. */
export async function runPasses<A, B>(
  context: StepContext,
  [first, second]: [() => Promise<A>, () => Promise<B>],
): Promise<[A, B]> {
  return canRunSideBySide(context) ? allOrFirstError([first(), second()]) : [await first(), await second()];
}

/** Whether passes can run at the same time and not meet, as on a port or in a database of this machine. */
export function canRunSideBySide(context: StepContext): boolean {
  const { settings } = context.spec;
  const { network, allow } = accessOf(settings, context.repository.root, context.env);
  const reachesThisMachine = localPortsAmong([...allow.hosts, ...(Array.isArray(network) ? network : [])]).length > 0;
  const sharesAService = Object.values(settings.services ?? {}).some(({ sandbox }) => sandbox === false);
  return hasOwnLoopback(context) && !reachesThisMachine && !sharesAService;
}
