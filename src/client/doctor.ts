import { portableEnvironment } from '../base/environment.js';
import { messageOf } from '../base/errors.js';
import { makeFolder, remove } from '../base/files.js';
import { newId } from '../base/ids.js';
import type { Env } from '../base/programs.js';
import { redact } from '../base/secrets.js';
import { oneLine } from '../base/text/plain.js';
import type { StepContext } from '../engine/context.js';
import { legacyWarning, requirePrograms, requireSignIn } from '../engine/preflight.js';
import { requireSandbox } from '../engine/sandbox/check.js';
import type { Model } from '../model/options.js';
import type { AgentCli } from '../system/agents/agent-cli.js';
import { AGENTS, agentFor, CONFINEMENT, locateTools } from '../system/agents/index.js';
import type { Launch } from '../system/agents/launch.js';
import { hasIdentity } from '../system/git/history.js';
import { findRepository } from '../system/git/repository.js';
import { gitVersion, whyTooOld } from '../system/git/version.js';
import { isAlive } from '../system/process/identity.js';
import { findBubblewrap } from '../system/sandbox/bubblewrap.js';
import { type Access, chooseAccess } from '../system/server/access.js';
import { findTemporal, keptTemporal } from '../system/server/binary.js';
import { pollingHosts, versionOf } from '../system/server/hosts.js';
import { isServing, readState } from '../system/server/state.js';
import { usesCluster } from '../system/server/target.js';
import type { Home } from '../system/store/home.js';
import { RunRecord } from '../system/store/records.js';
import { listSchedules } from '../system/store/schedules.js';
import { resolveSettings, type Settings } from '../system/store/settings.js';
import type { Caller } from './caller.js';
import { schedules } from './schedule-list.js';

export interface Diagnosis {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  /** What was found and, if that is wrong, how to fix it. */
  detail: string;
}

/** A sentence means that all is well. */
type Finding = string | { warning: string };

const ACCESS: Record<Access, Finding> = {
  owner: 'Temporal and its web UI answer only you',
  marked: {
    warning:
      'Temporal has no network of its own here, so local users can read and cancel runs. Web pages are kept out, and only the improve command starts or steers work.',
  },
  open: {
    warning:
      'Temporal has no network of its own here, and IMPROVE_TEMPORAL_OPEN lets local users start and steer work. Web pages are kept out.',
  },
};

/** Checks what a run needs, without a token and without starting a server. */
export async function doctor(caller: Caller): Promise<Diagnosis[]> {
  const env = portableEnvironment(caller.env);
  const repository = await findRepository(caller.cwd, env);
  const settings = (): Settings => resolveSettings(repository?.root ?? null, env, caller.choice);
  const launch = (agent: AgentCli): Launch => ({
    program: agent.locate(env),
    launcher: [],
    cwd: makeFolder(caller.home.root),
    env,
  });
  // If the settings cannot be read, the check of the configuration says so.
  const inUse = await Promise.resolve()
    .then(settings)
    .catch(() => null);
  const writers = new Set(Object.values(inUse?.lanes ?? [{}]).map(agentFor));
  const agents = [...new Set([...writers, agentFor(inUse?.critic ?? {})])];
  const checkAgent = async (agent: AgentCli): Promise<Finding> => {
    const version = await agent.version(launch(agent));
    const [warning] = writers.has(agent) ? await agent.checkWriter(launch(agent), !!inUse?.execRules) : [];
    return warning ? { warning: `${version}. ${warning}` } : version;
  };

  const isOnACluster = usesCluster(caller.home, env);
  const checks: Record<string, () => Promise<Finding>> = {
    async git() {
      const warning = await whyTooOld(env);
      if (warning) return { warning };
      if (repository && !(await hasIdentity(repository)))
        throw new Error('It has no identity to commit with. Set user.name and user.email with "git config".');
      return gitVersion(env);
    },
    configuration: async () => `standard lane: ${Object.values(settings().lanes.standard).join(', ')}`,
    ...Object.fromEntries([AGENTS[CONFINEMENT.name], ...agents].map((agent) => [agent.name, () => checkAgent(agent)])),
    'sign-in': async () => (await Promise.all(agents.map((agent) => requireSignIn(agent, launch(agent))))).join(', '),
    sandbox: () => trySandbox(caller.home, env, settings()),
    async models() {
      const { lanes, critic } = settings();
      const wanted = [...Object.values(lanes), critic];
      const warnings = await Promise.all(
        agents.map((agent) =>
          modelWarnings(
            agent,
            launch(agent),
            wanted.filter((model) => agentFor(model) === agent),
          ),
        ),
      );
      const warning = warnings.flat().join(' ');
      return warning ? { warning } : [...new Set(wanted.map(({ model }) => model))].join(', ');
    },
    temporal: () => tryTemporal(caller),
    access: () => describeAccess(caller),
    ...(isOnACluster && { hosts: () => describeHosts(caller) }),
    ...((isOnACluster || listSchedules(caller.home).length > 0) && { schedules: () => describeSchedules(caller) }),
  };
  return Promise.all(Object.entries(checks).map(([name, check]) => diagnose(name, check)));
}

async function modelWarnings(agent: AgentCli, launch: Launch, wanted: Model[]): Promise<string[]> {
  const catalogue = (await agent.models(launch)).map(({ name }) => name);
  const unknown = [...new Set(wanted.map(({ model }) => model))].filter(
    (model) => catalogue.length && !catalogue.includes(model),
  );
  const fix = 'Unless your provider has it, set "lanes" or "critic" in improve.json to one of';
  const legacy = await legacyWarning(agent, launch, wanted);
  return [
    ...(unknown.length ? [`${agent.title} does not list ${unknown.join(', ')}. ${fix}: ${catalogue.join(', ')}.`] : []),
    ...(legacy ? [legacy] : []),
  ];
}

async function diagnose(name: string, check: () => Promise<Finding>): Promise<Diagnosis> {
  try {
    const found = await check();
    return typeof found === 'string'
      ? { name, status: 'ok', detail: found }
      : { name, status: 'warning', detail: found.warning };
  } catch (error) {
    return { name, status: 'failed', detail: oneLine(redact(messageOf(error)), 1000) };
  }
}

/** The check that preflight makes, in a record that never gets a status and so is never listed. */
async function trySandbox(home: Home, env: Env, settings: Settings): Promise<Finding> {
  const record = new RunRecord(home, newId('doctor'));
  const root = makeFolder(record.path('checkout'));
  const repository = { root, gitDir: root, commonDir: root };
  const spec = { repository, base: '', ownCommit: '', request: {}, settings, ...locateTools(env), launcher: ['env'] };
  const context: StepContext = { home, record, env, spec, repository: { ...repository, env } };
  try {
    requirePrograms(await requireSandbox(context, 'sandbox', { checkout: root, owner: 'gates' }, ['bash']));
    return `commands run, and reach no decoy (${await describeConfinement(env)})`;
  } finally {
    await remove(record.path());
  }
}

async function tryTemporal(caller: Caller): Promise<Finding> {
  const { home, env } = caller;
  if (usesCluster(home, env)) {
    const { client, address, namespace } = await (await import('./temporal.js')).temporalOf(caller).catch((error) => {
      throw new Error(
        messageOf(error).replace(/To find the cause.*/, 'Check TEMPORAL_ADDRESS, the TLS settings and the API key.'),
      );
    });
    await client.workflowService.describeNamespace({ namespace });
    return `${address}, namespace ${namespace}`;
  }
  const state = readState(home);
  if (state && isServing(state)) return `serving at ${state.address}`;
  if (state?.failure) throw new Error(`${state.failure}. Fix that, then run: improve up`);
  const binary = keptTemporal(home, env) ?? findTemporal(env);
  return binary
    ? `${binary}, started on demand`
    : { warning: 'Not fetched yet. The first run does that, and so does: improve up' };
}

async function describeConfinement(env: Env): Promise<string> {
  const bubblewrap = await findBubblewrap(env);
  if (!bubblewrap) return "Codex's own sandbox and proxy";
  return bubblewrap.nests ? 'namespaces' : "namespaces, but Codex's turns have its own sandbox and proxy";
}

/** Of the server that is running, or else of the one that this command would start. */
async function describeAccess({ home, env }: Caller): Promise<Finding> {
  if (usesCluster(home, env)) return "left to your cluster's own sign-in";
  const state = readState(home);
  if (!state?.embedded || !isAlive(state.server)) return ACCESS[chooseAccess(env, !!(await findBubblewrap(env)))];
  if (state.access) return ACCESS[state.access];
  return { warning: 'An earlier Improve started Temporal, which answers anyone here. To replace it, run: improve up' };
}

async function describeHosts(caller: Caller): Promise<Finding> {
  const { client, taskQueue } = await (await import('./temporal.js')).temporalOf(caller);
  const hosts = (await pollingHosts(client, taskQueue)).sort();
  if (!hosts.length) return { warning: 'No worker is serving. To start one, run: improve up' };
  const versions = await Promise.all(hosts.map((host) => versionOf(client, taskQueue, host)));
  const listed = hosts.map((host, at) => `${host} (${versions[at] ?? '0.2.0 or earlier'})`).join(', ');
  return new Set(versions).size > 1 ? { warning: `${listed}. Bring them to one version.` } : listed;
}

async function describeSchedules(caller: Caller): Promise<Finding> {
  const all = await schedules(caller);
  const troubles = all.flatMap(({ name, trouble }) =>
    trouble ? `${name}: ${trouble.text} To continue, run: ${trouble.next}` : [],
  );
  if (troubles.length) throw new Error(troubles.join('; '));
  const listed = all.map(({ name, paused }) => (paused ? `${name} (paused)` : name)).join(', ') || 'none';
  return all.some(({ paused }) => paused) ? { warning: listed } : listed;
}
