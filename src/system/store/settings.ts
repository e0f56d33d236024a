import * as z from 'zod';
import { Refusal } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';
import { validate } from '../../base/validate.js';
import type { AgentChoice } from '../../model/agent-choice.js';
import type { AgentName, Lane, Model } from '../../model/options.js';
import type { DeclaredGate } from '../../plan/gates/declared.js';
import {
  agentName,
  type Config,
  effortName,
  modelName,
  type PROOF_MODES,
  readConfigs,
  type SCOPE_MODES,
  type Service,
} from './config.js';

/** The environment, the configuration files and the defaults, resolved. A run keeps the copy that it started with. */
export interface Settings {
  lanes: Record<Lane, Model>;
  critic: Model;
  nice: number;
  agentTimeoutSeconds: number;
  gateTimeoutSeconds: number;
  plans: string | null;
  /** Null if nobody said; an empty list says that no setup is needed. */
  setup: string[] | null;
  /** The inputs of those commands that name them. */
  setupInputs: Record<string, string[]>;
  gates: (string | DeclaredGate)[];
  proof: (typeof PROOF_MODES)[number];
  scope: (typeof SCOPE_MODES)[number];
  tests?: string[];
  services?: Record<string, Service>;
  agentSilenceSeconds: number;
  maxAgents: number;
  maxGates: number;
  worktrees?: string;
  signOff?: boolean;
  watchSeconds: number;
  pullRequests?: Config['pullRequests'];
  /** Null leaves it to the package registries. */
  network: boolean | string[] | null;
  /** Runs from before the sandbox was closed have none, and `true` for a network that nobody chose. */
  allow?: { hosts: string[]; paths: string[] };
  passEnv: string[];
  execRules: boolean;
  scrutinize: boolean;
  /** The branch that Symphony works on, if the user has opted in. */
  symphonyBranch: string | null;
  notify: { command?: string; webhook?: string };
}

const DEFAULT_MODELS: Record<AgentName, Record<Lane | 'critic', Model>> = {
  codex: {
    economy: { model: 'gpt-5.6-luna', effort: 'low' },
    standard: { model: 'gpt-5.6-terra', effort: 'medium' },
    deep: { model: 'gpt-5.6-sol', effort: 'xhigh' },
    critic: { model: 'gpt-5.6-sol', effort: 'high' },
  },
  claude: {
    economy: { agent: 'claude', model: 'sonnet', effort: 'low' },
    standard: { agent: 'claude', model: 'sonnet', effort: 'medium' },
    deep: { agent: 'claude', model: 'opus', effort: 'xhigh' },
    critic: { agent: 'claude', model: 'opus', effort: 'high' },
  },
};
const CLAUDE_EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

const wholeNumber = (min: number, max: number, unit: string) =>
  z
    .string()
    .refine((text) => /^\d+$/.test(text) && +text >= min && +text <= max, `expected ${unit} from ${min} to ${max}`)
    .transform(Number);

const overridesSchema = z
  .object({
    IMPROVE_AGENT: agentName,
    IMPROVE_MODEL: modelName,
    IMPROVE_CRITIC_AGENT: agentName,
    IMPROVE_CRITIC_MODEL: modelName,
    CODEX_MODEL: modelName,
    CODEX_EFFORT: effortName,
    CODEX_CRITIC_MODEL: modelName,
    CODEX_CRITIC_EFFORT: effortName,
    CODEX_NICE: wholeNumber(0, 19, 'a whole number'),
    CODEX_TIMEOUT: wholeNumber(1, 604_800, 'whole seconds'),
  })
  .partial();

const choiceSchema = z
  .object({ agent: agentName, model: modelName, criticAgent: agentName, criticModel: modelName })
  .partial();

export function resolveSettings(repository: string | null, env: Env, flags: AgentChoice = {}): Settings {
  return settingsFrom(readConfigs(repository, env), env, flags);
}

/** The agents and models that these flags choose, or else the variables that stand in for them. */
export function choiceOf(env: Env, flags: AgentChoice = {}): z.infer<typeof choiceSchema> {
  const overrides = overridesIn(env);
  const given = validate(choiceSchema, flags, 'The choice of agents');
  return {
    agent: given.agent ?? overrides.IMPROVE_AGENT,
    model: given.model ?? overrides.IMPROVE_MODEL,
    criticAgent: given.criticAgent ?? overrides.IMPROVE_CRITIC_AGENT,
    criticModel: given.criticModel ?? overrides.IMPROVE_CRITIC_MODEL,
  };
}

export function settingsFrom(configs: Config[], env: Env, flags: AgentChoice = {}): Settings {
  const config: Config = Object.assign({}, ...configs);
  const overrides = overridesIn(env);
  const chosen = choiceOf(env, flags);
  const lane = (name: Lane): Model =>
    layered(
      name,
      configs.map(({ lanes }) => lanes?.[name]),
      chosen,
      { model: overrides.CODEX_MODEL, effort: overrides.CODEX_EFFORT },
    );
  return {
    lanes: { economy: lane('economy'), standard: lane('standard'), deep: lane('deep') },
    critic: layered(
      'critic',
      configs.map(({ critic }) => critic),
      { agent: chosen.criticAgent, model: chosen.criticModel },
      { model: overrides.CODEX_CRITIC_MODEL, effort: overrides.CODEX_CRITIC_EFFORT },
    ),
    nice: overrides.CODEX_NICE ?? 10,
    agentTimeoutSeconds: overrides.CODEX_TIMEOUT ?? 3600,
    gateTimeoutSeconds: config.gateTimeoutSeconds ?? 1800,
    plans: config.plans ?? null,
    ...setupFrom(config.setup),
    gates: config.gates ?? [],
    proof: config.proof ?? 'report',
    scope: config.scope ?? 'reviewed',
    tests: config.tests,
    services: config.services,
    agentSilenceSeconds: config.agentSilenceSeconds ?? 1800,
    maxAgents: config.maxAgents ?? 8,
    maxGates: config.maxGates ?? 4,
    worktrees: config.worktrees,
    signOff: config.signOff,
    pullRequests: config.pullRequests,
    watchSeconds: config.watchSeconds ?? 60,
    network: config.network ?? null,
    // The user's own file and the repository's both count.
    allow: {
      hosts: configs.flatMap(({ allow }) => allow?.hosts ?? []),
      paths: configs.flatMap(({ allow }) => allow?.paths ?? []),
    },
    passEnv: config.passEnv ?? [],
    execRules: config.execRules ?? false,
    scrutinize: config.scrutinize ?? false,
    symphonyBranch: config.symphony?.targetBranch ?? null,
    notify: notifyTargets(config.notify),
  };
}

export function setupFrom(entries: Config['setup']): Pick<Settings, 'setup' | 'setupInputs'> {
  const steps = entries?.map((entry) => (typeof entry === 'string' ? { run: entry } : entry));
  return {
    setup: steps?.map(({ run }) => run) ?? null,
    setupInputs: Object.fromEntries(steps?.flatMap(({ run, inputs }) => (inputs ? [[run, inputs]] : [])) ?? []),
  };
}

/** What a run may reach. One that was stored when everything was open keeps that only if the settings ask for it. */
export function accessOf(
  settings: Settings,
  repository: string,
  env: Env,
): Required<Pick<Settings, 'network' | 'allow'>> {
  if (settings.allow) return { network: settings.network, allow: settings.allow };
  const { network, allow } = accessOf(resolveSettings(repository, env), repository, env);
  return { network: settings.network === true ? network : settings.network, allow };
}

function overridesIn(env: Env): z.infer<typeof overridesSchema> {
  const set = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
  return validate(overridesSchema, set, 'The environment');
}

/** A model or an effort that was set for one agent says nothing of another. */
function layered(
  role: Lane | 'critic',
  files: (Partial<Model> | undefined)[],
  flags: Partial<Model>,
  forCodex: Partial<Model>,
): Model {
  const over = (below: Model, { agent = below.agent ?? 'codex', model, effort }: Partial<Model> = {}): Model => {
    const start = agent === (below.agent ?? 'codex') ? below : DEFAULT_MODELS[agent][role];
    return { ...start, model: model ?? start.model, effort: effort ?? start.effort };
  };
  const inFiles = [...files, { agent: flags.agent }].reduce<Model>(over, DEFAULT_MODELS.codex[role]);
  const result = over(inFiles.agent ? inFiles : over(inFiles, forCodex), { model: flags.model });
  if (result.agent !== 'claude' || CLAUDE_EFFORTS.includes(result.effort)) return result;
  throw new Refusal(
    'bad_input',
    `In improve.json, "${role}" asks Claude Code for the effort "${result.effort}". Use one of ${CLAUDE_EFFORTS.join(', ')}.`,
  );
}

function notifyTargets(notify: Config['notify']): Settings['notify'] {
  if (typeof notify !== 'string') return notify ?? {};
  return /^https?:\/\/\S+$/.test(notify) ? { webhook: notify } : { command: notify };
}
