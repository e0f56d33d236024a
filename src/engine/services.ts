// Servers that tests need. Each step gets its own, as jobs, so they outlive the worker as the step's commands do.

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeFolder, readJsonIfWhole, remove, writeJson } from '../base/files.js';
import type { Sandbox } from '../system/agents/confinement.js';
import { dismissJob, type Job, listJobs } from '../system/process/job.js';
import { jobFiles } from '../system/process/job-files.js';
import { canListen, freePort, isListening } from '../system/process/ports.js';
import type { Service } from '../system/store/config.js';
import { sideCheckout } from './checkouts.js';
import { type Command, type CommandResult, describeCommand, outputOf, runOnce, shell } from './command.js';
import type { StepContext } from './context.js';

const READY_SECONDS = 60;
const MAX_RESTARTS = 5;
/** In case nobody comes back to end it. */
const LIFETIME_SECONDS = 86_400;

export interface Services {
  /** The step's sandbox, with the variables that lead to them. */
  sandbox: Sandbox;
  /** Why one did not become ready. */
  failure: string | null;
  stop(): Promise<void>;
}

/** One service in one step. */
interface Instance extends Service {
  name: string;
  /** Begins its jobs' keys. */
  key: string;
  port: number;
  /** Holds its data folder. The sandbox puts files of its own at the top of a folder that it may write. */
  folder: string;
}

export function isServiceJob({ key }: Job): boolean {
  return key.startsWith('service-');
}

export function hasServices({ spec }: StepContext): boolean {
  return Object.keys(spec.settings.services ?? {}).length > 0;
}

/** Starts the step's services in order, or attaches to them, and starts one again if it ends before `stop`. */
export async function startServices(context: StepContext, step: string, sandbox: Sandbox): Promise<Services> {
  if (!hasServices(context)) return { sandbox, failure: null, stop: async () => {} };
  const instances: Instance[] = [];
  for (const [name, service] of Object.entries(context.spec.settings.services ?? {})) {
    const key = `service-${step}-${name}`;
    const port = await portFor(
      context,
      key,
      instances.map((one) => one.port),
    );
    instances.push({ ...service, name, key, port, folder: context.record.cache('services', name) });
  }
  await stopServices(context, (job) => !instances.some(({ key }) => job.key.startsWith(`${key}-`)));
  const variables = Object.assign({}, ...instances.map(variablesOf));

  const over = new AbortController();
  const watching = { ...context, signal: AbortSignal.any([over.signal, ...(context.signal ? [context.signal] : [])]) };
  const keepers: Promise<unknown>[] = [];
  let failure: string | null = null;
  const stop = async (): Promise<void> => {
    over.abort();
    await Promise.allSettled(keepers);
    await stopServices(context);
  };
  for (const instance of instances) {
    failure ??= await new Promise<string | null>((resolve, reject) => {
      keepers.push(keepRunning(watching, instance, sandbox, variables, resolve).catch(reject));
    }).catch((error) => stop().then(() => Promise.reject(error)));
  }
  return { sandbox: { ...sandbox, variables: { ...sandbox.variables, ...variables } }, failure, stop };
}

/** An attempt that has only lost its server leaves them running, since the step's job runs on and needs them. */
export async function stopServices(context: StepContext, which: (job: Job) => boolean = () => true): Promise<void> {
  if (!hasServices(context) || context.signal?.aborted) return;
  await Promise.all(
    serviceJobs(context)
      .filter((job) => !job.exit && which(job))
      .map(dismissJob),
  );
}

async function keepRunning(
  context: StepContext,
  instance: Instance,
  stepSandbox: Sandbox,
  variables: Record<string, string>,
  onReady: (failure: string | null) => void,
): Promise<void> {
  const { name, key, run, stop, folder } = instance;
  const command = await commandFor(context, instance, stepSandbox, variables);
  for (let restarts = 0; restarts <= MAX_RESTARTS; restarts++) {
    const starts = startsOf(context, key);
    const live = starts.find(({ exit }) => !exit);
    const start = live?.key ?? `${key}-${starts.length + 1}`;
    if (!live) await remove(folder).then(() => makeFolder(dataOf(instance)));
    const running = runOnce(context, {
      ...command,
      key: start,
      label: `service ${name}: ${run}`,
      argv: shell(run),
      timeoutSeconds: LIFETIME_SECONDS,
      unsandboxed: command.unsandboxed && { afterwards: stop ? shell(stop) : undefined },
    });
    const readiness = untilReady(context, instance, { ...command, key: `${start}-ready` }, running);
    const first = await Promise.race([readiness, running]);
    if (first === true) onReady(null);
    else await stopServices(context, (job) => job.key === start || job.key === `${start}-ready`);
    const [ended] = await Promise.all([running, readiness]);
    // One that was killed, as in a reboot, has not failed.
    if (first !== true && ended.end !== 'died') return onReady(whyNotReady(context, instance, ended, await readiness));
  }
  onReady(`The service "${name}" was killed again and again before it was ready.`);
}

/** True once it is ready. Otherwise what its `ready` command printed, if it has one. */
async function untilReady(
  context: StepContext,
  { name, ready, readySeconds = READY_SECONDS, port }: Instance,
  command: Omit<Command, 'label' | 'argv'>,
  running: Promise<unknown>,
): Promise<true | CommandResult | null> {
  let hasEnded = false;
  void Promise.allSettled([running]).then(() => {
    hasEnded = true;
  });
  if (ready) {
    const argv = [...shell('until bash --norc -c "$0"; do test ! -e "$1" || exit 1; sleep 0.2; done'), ready];
    argv.push(jobFiles(context.record.job(command.key.replace(/-ready$/, ''))).exit);
    const result = await runOnce(context, {
      ...command,
      label: `is service ${name} ready: ${ready}`,
      argv,
      timeoutSeconds: readySeconds,
    });
    return result.exitCode === 0 || result;
  }
  for (let tries = 0; tries < readySeconds * 20 && !hasEnded; tries++) {
    if ((await isListening(port)) || (await isListening(port, '::1'))) return true;
    await sleep(50, undefined, { signal: context.signal });
  }
  return null;
}

function whyNotReady(
  context: StepContext,
  { name, readySeconds = READY_SECONDS }: Instance,
  ended: CommandResult,
  asked: true | CommandResult | null,
): string {
  const ending =
    ended.end === 'exited'
      ? `${ended.ending} before it was ready${ended.exitCode === 0 ? '; it has to stay in the foreground' : ''}`
      : `was not ready within ${readySeconds} s`;
  const answer = asked && asked !== true ? outputOf(context, asked, 400) : '';
  return (
    describeCommand(context, `The service "${name}"`, { ...ended, ending }) +
    (answer && `\nIts "ready" command printed:\n${answer}`)
  );
}

async function commandFor(
  context: StepContext,
  instance: Instance,
  sandbox: Sandbox,
  shared: Record<string, string>,
): Promise<Pick<Command, 'sandbox' | 'unsandboxed'>> {
  const own = { ...shared, PORT: String(instance.port), DATA: dataOf(instance) };
  if (instance.sandbox === false) {
    // Never a checkout that an agent has written.
    const { root } = await sideCheckout(context, 'base', { include: true });
    return { sandbox: { ...sandbox, checkout: root, variables: own }, unsandboxed: {} };
  }
  const writes = sandbox.writes && { ...sandbox.writes, roots: [...sandbox.writes.roots, instance.folder] };
  return { sandbox: { ...sandbox, writes, variables: { ...sandbox.variables, ...own } } };
}

/** The same after a crash, since the step's job may be running with it. Below the range of outgoing connections. */
async function portFor(context: StepContext, key: string, taken: number[]): Promise<number> {
  const file = context.record.path('ports', `${key}.json`);
  const noted = readJsonIfWhole<number>(file);
  if (noted && (startsOf(context, key).some(({ exit }) => !exit) || (await canListen(noted)))) return noted;
  const port = await freePort([10_000, 20_000], { taken });
  writeJson(file, port);
  return port;
}

function variablesOf(instance: Instance): Record<string, string> {
  const filled = (value: string): string =>
    value.replace(/\$(?:(PORT|DATA)\b|\{(PORT|DATA)\})/g, (word) =>
      word.includes('PORT') ? String(instance.port) : dataOf(instance),
    );
  return Object.fromEntries(Object.entries(instance.env ?? {}).map(([name, value]) => [name, filled(value)]));
}

function dataOf({ folder }: Instance): string {
  return join(folder, 'data');
}

function startsOf(context: StepContext, key: string): Job[] {
  return serviceJobs(context).filter((job) => job.key.replace(/-\d+$/, '') === key);
}

function serviceJobs({ record }: StepContext): Job[] {
  return listJobs(record.path('jobs')).filter(isServiceJob);
}
