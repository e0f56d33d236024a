import {
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  proxyActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { Offer } from '../src/features/execute/offer.js';
import { hostQueue, WORKFLOW_TYPES, type WorkInput } from '../src/model/inputs.js';
import { alreadyRunFailure, FAILURES } from '../src/model/messages.js';
import { hasPatch } from './patches.js';

const RETRY = { initialInterval: '500 ms', backoffCoefficient: 1 } as const;

export const anyWorker = proxyActivities<Activities>({
  summary: 'Ask any worker',
  startToCloseTimeout: '5 seconds',
  retry: RETRY,
});

/** Chooses among the hosts that serve the repository: the one that has related runs, or else the least busy. */
export async function place(input: Partial<WorkInput> | undefined): Promise<string> {
  const hosts = await anyWorker.listHosts(input);
  const wanted = workflowInfo().workflowType === WORKFLOW_TYPES.batch ? { plans: [], ...input } : input;
  const answers = await Promise.all(hosts.map((host, index) => ask(host, wanted, index === 0)));
  // Two starts of one text must meet on one host, whose admission lock lets only one of them pay.
  if (hosts.length > 1 && hasPatch('hosts-by-name')) answers.sort((a, b) => (a.host < b.host ? -1 : 1));
  const [best] = answers
    .flatMap((answer) => ('load' in answer ? [answer] : []))
    .sort((a, b) => Number(!!b.earlier) - Number(!!a.earlier) || b.related - a.related || a.load - b.load);

  if (!best) {
    const reasons = answers.map((answer) => `${answer.host}: ${'refusal' in answer && answer.refusal}`);
    throw ApplicationFailure.nonRetryable(`No worker takes it.\n${reasons.join('\n')}`, FAILURES.refusal);
  }
  if (best.earlier && input?.once) throw alreadyRunFailure(best.earlier, best.host);
  return best.host;
}

/** Temporal lists a worker for a while after its death, so only the one that has just answered is waited for. */
async function ask(
  host: string,
  input: unknown,
  isUp: boolean,
): Promise<{ host: string } & (Offer | { refusal: string })> {
  const { offer } = proxyActivities<Activities>({
    taskQueue: hostQueue(workflowInfo().taskQueue, host),
    summary: 'Ask a host for its offer',
    scheduleToStartTimeout: isUp ? undefined : '3 seconds',
    startToCloseTimeout: '10 seconds',
    retry: RETRY,
  });
  try {
    return { host, ...(await offer(input)) };
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    return { host, refusal: error.cause instanceof ApplicationFailure ? error.cause.message : 'It is away.' };
  }
}
