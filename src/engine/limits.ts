import type { Queue } from '../system/process/queue.js';
import type { StepContext } from './context.js';

const COUNTED = { maxAgents: 'agents', maxGates: 'gates' };

/** One queue a home for each limit, so that it holds across batches and repositories. */
export function queueFor({ home, spec }: StepContext, setting: keyof typeof COUNTED, label: string): Queue {
  const limit = spec.settings[setting];
  const why = `waits for its turn ("${setting}" is ${limit})`;
  return { folder: home.path('queues', COUNTED[setting]), limit, label, why };
}
