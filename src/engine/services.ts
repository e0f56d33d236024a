// Servers that tests need. Each step gets its own, as jobs, so they outlive the worker as the step's commands do.

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { entryAt, listFolder, makeFolder, readJsonIfWhole, remove, writeJson } from '../base/files.js';
import { dismissJob, type Job, listJobs } from '../system/process/job.js';
import { jobFiles } from '../system/process/job-files.js';
import { canListen, freePort, isListening } from '../system/process/ports.js';
import type { Service } from '../system/store/config.js';
import type { CacheOwner } from './caches.js';
import { ownCheckout, SIDE_BY_SIDE } from './checkouts.js';
import { type Command, type CommandResult, describeCommand, outputOf, runOnce, shell } from './command.js';
import type { StepContext } from './context.js';
import { hasOwnLoopback } from './sandbox/network.js';
import type { SandboxRequest } from './sandbox/request.js';
import { sandboxNoteOf } from './sandbox/resolve.js';
import { variablesOf } from './service-variables.js';

const READY_SECONDS = 60;
const MAX_RESTARTS = 5;
/** In case nobody comes back to end it. */
const LIFETIME_SECONDS = 86_400;

export interface Services {
  /** The step's sandbox, with the variables and the ports that lead to them. */
  sandbox: SandboxRequest;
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
  /** Where it answers for other sandboxes, if its port is on a loopback of its own. */
  socket: string | null;
}

export function isServiceJob({ key }: Job): boolean {
  return key.startsWith('service-');
}

export function hasServices({ spec }: StepContext): boolean {
  return Object.keys(spec.settings.services ?? {}).length > 0;
}

/** Starts the step's services in order, or attaches to them, and starts one again if it ends before `stop`. */
export async function startServices(context: StepContext, step: string, sandbox: SandboxRequest): Promise<Services> {
  if (!hasServices(context)) return { sandbox, failure: null, stop: async () => {} };
  const beside = SIDE_BY_SIDE.find((side) => side === sandbox.owner);
  const instances: Instance[] = [];
  for (const [name, service] of Object.entries(context.spec.settings.services ?? {})) {
    const key = `${beside ? prefixOf(beside) : 'service-'}${step}-${name}`;
    const port = await portFor(
      context,
      key,
      instances.map((one) => one.port),
    );
    const folder = context.record.cache(beside ? `${beside}-services` : 'services', name);
    // One that an earlier release started is on this machine's loopback.
    const isOpen = startsOf(context, key).some((job) => !job.exit && !entryAt(sandboxNoteOf(job.folder)));
    const socket = service.sandbox !== false && !isOpen && hasOwnLoopback(context) ? join(folder, 'socket') : null;
    instances.push({ ...service, name, key, port, folder, socket });
  }
  await dismiss(
    context,
    (job) => sideOf(job) === beside && !instances.some(({ key }) => job.key.startsWith(`${key}-`)),
  );
  for (const { folder } of instances) makeFolder(folder);

  const over = new AbortController();
  const watching = { ...context, signal: AbortSignal.any([over.signal, ...(context.signal ? [context.signal] : [])]) };
  const keepers: Promise<unknown>[] = [];
  let failure: string | null = null;
  const stop = async (): Promise<void> => {
    over.abort();
    await Promise.allSettled(keepers);
    await stopServices(context, sandbox.owner);
  };
  for (const instance of instances) {
    failure ??= await new Promise<string | null>((resolve, reject) => {
      keepers.push(keepRunning(watching, instance, reaching(instances, sandbox), resolve).catch(reject));
    }).catch((error) => stop().then(() => Promise.reject(error)));
  }
  return { sandbox: reaching(instances, sandbox), failure, stop };
}

function reaching(instances: Instance[], sandbox: SandboxRequest): SandboxRequest {
  return {
    ...sandbox,
    reads: instances.map(({ folder }) => folder),
    routes: instances.flatMap(({ port, socket }) => (socket ? [{ from: port, to: socket, waits: true }] : [])),
    localPorts: instances.filter(({ socket }) => !socket).map(({ port }) => port),
    variables: Object.assign({}, ...instances.map((one) => variablesOf(one, one.port, dataOf(one)))),
  };
}

/** Those of a pass that runs beside this owner's go on. */
export function stopServices(context: StepContext, owner: CacheOwner | null): Promise<void> {
  return dismiss(context, (job) => sideOf(job) === SIDE_BY_SIDE.find((side) => side === owner));
}

function sideOf({ key }: Job): CacheOwner | undefined {
  return SIDE_BY_SIDE.find((side) => key.startsWith(prefixOf(side)));
}

function prefixOf(side: CacheOwner): string {
  return `service-of-${side}-`;
}

/** An attempt that has only lost its server leaves them running, since the step's job runs on and needs them. */
async function dismiss(context: StepContext, which: (job: Job) => boolean): Promise<void> {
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
  stepSandbox: SandboxRequest,
  onReady: (failure: string | null) => void,
): Promise<void> {
  const { name, key, run, stop } = instance;
  const command = await commandFor(context, instance, stepSandbox);
  for (let restarts = 0; restarts <= MAX_RESTARTS; restarts++) {
    const starts = startsOf(context, key);
    const live = starts.find(({ exit }) => !exit);
    const start = live?.key ?? `${key}-${starts.length + 1}`;
    // The folder itself stays, since running sandboxes have it mounted.
    if (!live) await empty(instance.folder).then(() => makeFolder(dataOf(instance)));
    const running = runOnce(context, {
      ...command,
      sandbox: serving(instance, command.sandbox),
      key: start,
      label: `service ${name}: ${run}`,
      argv: shell(run),
      timeoutSeconds: LIFETIME_SECONDS,
      unsandboxed: command.unsandboxed && { afterwards: stop ? shell(stop) : undefined },
    });
    const readiness = untilReady(context, instance, { ...command, key: `${start}-ready` }, running);
    const first = await Promise.race([readiness, running]);
    if (first === true) onReady(null);
    else await dismiss(context, (job) => job.key === start || job.key === `${start}-ready`);
    const [ended] = await Promise.all([running, readiness]);
    // One that was killed, as in a reboot, has not failed.
    if (first !== true && ended.end !== 'died') return onReady(whyNotReady(context, instance, ended, await readiness));
  }
  onReady(`The service "${name}" was killed again and again before it was ready.`);
}

/** True once it is ready. Otherwise what its `ready` command printed, if it has one. */
async function untilReady(
  context: StepContext,
  { name, ready, readySeconds = READY_SECONDS, port, socket }: Instance,
  command: Omit<Command, 'label' | 'argv'>,
  running: Promise<unknown>,
): Promise<true | CommandResult | null> {
  let hasEnded = false;
  void Promise.allSettled([running]).then(() => {
    hasEnded = true;
  });
  if (ready) {
    const service = context.record.job(command.key.replace(/-ready$/, ''));
    const loop = 'until bash --norc -c "$0"; do test ! -e "$1" || exit 1; sleep 0.2; done';
    const result = await runOnce(context, {
      ...command,
      sandbox: { ...command.sandbox, reads: [...(command.sandbox.reads ?? []), service] },
      label: `is service ${name} ready: ${ready}`,
      argv: [...shell(loop), ready, jobFiles(service).exit],
      timeoutSeconds: readySeconds,
    });
    return result.exitCode === 0 || result;
  }
  for (let tries = 0; tries < readySeconds * 20 && !hasEnded; tries++) {
    if (socket ? entryAt(socket) : (await isListening(port)) || (await isListening(port, '::1'))) return true;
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
  sandbox: SandboxRequest,
): Promise<Pick<Command, 'sandbox' | 'unsandboxed'>> {
  const variables = { ...sandbox.variables, PORT: String(instance.port), DATA: dataOf(instance) };
  if (instance.sandbox === false) {
    return { sandbox: { ...sandbox, checkout: (await ownCheckout(context)).root, variables }, unsandboxed: {} };
  }
  return { sandbox: { ...sandbox, writes: [instance.folder], variables } };
}

/** The service's own port leads out of its sandbox, where those of the others lead in. */
function serving({ port, socket }: Instance, sandbox: SandboxRequest): SandboxRequest {
  const others = sandbox.routes?.filter(({ from }) => from !== port) ?? [];
  return socket ? { ...sandbox, routes: [...others, { from: socket, to: port, waits: true }] } : sandbox;
}

async function empty(folder: string): Promise<void> {
  await Promise.all(listFolder(folder).map((name) => remove(join(folder, name))));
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

function dataOf({ folder }: Instance): string {
  return join(folder, 'data');
}

function startsOf(context: StepContext, key: string): Job[] {
  return serviceJobs(context).filter((job) => job.key.replace(/-\d+$/, '') === key);
}

function serviceJobs({ record }: StepContext): Job[] {
  return listJobs(record.path('jobs')).filter(isServiceJob);
}
