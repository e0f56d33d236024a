import { join } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../base/errors.js';
import { entryAt, readSlice } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import { decodeText } from '../../base/text/decode.js';
import { parseLenientJson } from '../../base/text/json.js';
import { validate } from '../../base/validate.js';
import { AGENT_NAMES, command } from '../../model/options.js';
import { declaredGate } from '../../plan/gates/declared.js';
import { OWN_LOOPBACK, parseHostRule } from '../network/hosts.js';
import { platformFolder } from './home.js';

export const CONFIG_FILE = 'improve.json';
const MAX_CONFIG_BYTES = 256 * 1024;

export const modelName = z.string().regex(/^\w[\w.:/@+[\]-]{0,199}$/, 'expected a model name such as gpt-5.6-terra');
export const effortName = z.preprocess(
  (name) => (typeof name === 'string' ? name.toLowerCase() : name),
  z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max', 'ultra']),
);

export const branchName = z.string().regex(/^\w[\w./-]*$/, 'expected the name of a branch');

export const PROOF_MODES = ['report', 'require', 'off'] as const;
export const SCOPE_MODES = ['reviewed', 'strict'] as const;

export const agentName = z.preprocess(
  (name) => (typeof name === 'string' ? name.toLowerCase() : name),
  z.enum(AGENT_NAMES),
);
const model = z.strictObject({
  agent: agentName.optional(),
  model: modelName.optional(),
  effort: effortName.optional(),
});
const setupStep = z.strictObject({
  run: command,
  inputs: z
    .array(z.string().min(1).max(300))
    .max(100)
    .optional()
    .describe('Patterns for the files that it depends on. Its result is kept while those are unchanged.'),
});
const hostRule = z
  .string()
  .regex(/^[\w*.:[\]-]+$/, 'expected a host name such as *.example.com, with no "https://" and no path');
const allowedHost = hostRule.refine((rule) => {
  const { name, port } = parseHostRule(rule);
  return !OWN_LOOPBACK.includes(name) || (port !== null && port >= 1024 && port <= 65_535);
}, 'expected one port of this machine from 1024 up, such as localhost:5432');
const allow = z.strictObject({
  hosts: z.array(allowedHost).max(200).optional().describe('Hosts to reach, such as *.example.com or localhost:5432.'),
  paths: z
    .array(z.string().regex(/^~?\/|^~$/, 'expected a path that begins with / or ~/'))
    .max(200)
    .optional()
    .describe('Files and folders to read.'),
});
const webhook = z.url({ protocol: /^https?$/ });

const names = z.array(z.string().trim().min(1).max(100)).max(50);
const pullRequests = z
  .strictObject({
    draft: z.boolean().describe('Open them as drafts.'),
    labels: names,
    reviewers: names.describe('Logins, and teams as ORGANISATION/TEAM.'),
    bots: names.describe('The logins whose reviews count, though they have no write access.'),
  })
  .partial();

const service = z
  .strictObject({
    run: command.describe('Runs it in the foreground, on $PORT, with its data in the empty folder $DATA.'),
    ready: command.optional().describe('Succeeds once it is ready. By default that is when its port answers.'),
    readySeconds: z.int().min(1).max(3600).optional().describe('How long it may take to become ready.'),
    env: z
      .record(z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable'), z.string().max(4096))
      .optional()
      .describe('Variables for the executor and the gates. $PORT and $DATA are filled in.'),
    sandbox: z.boolean().optional().describe('With false it runs unsandboxed, in a checkout of your own commit.'),
    stop: command.optional().describe('Removes what an unsandboxed service leaves behind, such as containers.'),
  })
  .refine(({ stop, sandbox }) => !stop || sandbox === false, '"stop" is only for a service with "sandbox": false');

export type Service = z.infer<typeof service>;

export const configSchema = z
  .strictObject({
    $schema: z.string(),
    lanes: z
      .strictObject({ economy: model, standard: model, deep: model })
      .partial()
      .describe("The executor's agent, model and effort in each lane."),
    critic: model.describe('The agent, model and effort of every read-only agent.'),
    plans: z
      .string()
      .regex(/^(?!\/)(?!(.*\/)?\.\.(\/|$)).+$/, 'expected a folder inside the repository')
      .describe('The folder of plans and their index.'),
    setup: z
      .array(z.union([command, setupStep], 'expected a command, or an object with "run" and "inputs"'))
      .max(50)
      .describe('Commands that make a fresh checkout ready. An empty list says that none is needed.'),
    gates: z
      .array(
        z.union([command, declaredGate], 'expected a command, or an object with "run" and perhaps "cwd" and "expect"'),
      )
      .max(50)
      .describe('Gates for every plan. They must pass on the base too.'),
    proof: z
      .enum(PROOF_MODES)
      .describe('Whether to test that the gates tell a change from its base, and to hold one that they do not.'),
    tests: z
      .array(z.string().min(1).max(300))
      .max(100)
      .describe('Patterns for test files, in place of the usual names.'),
    scope: z
      .enum(SCOPE_MODES)
      .describe('With "strict", no path beyond a plan\'s scope is accepted, whatever its reason.'),
    gateTimeoutSeconds: z.int().min(1).max(86_400).describe('The deadline of each setup command and gate.'),
    services: z
      .record(
        z.string().regex(/^[a-z][a-z0-9_-]{0,29}$/, 'expected a name of up to 30 small letters, digits, "-" and "_"'),
        service,
      )
      .refine((services) => Object.keys(services).length <= 10, 'expected at most 10 services')
      .describe('Servers that the tests need, by name. Each step gets its own.'),
    agentSilenceSeconds: z.int().min(1).max(604_800).describe('An agent that says nothing for this long is ended.'),
    maxAgents: z.int().min(1).max(256).describe('How many agents may work at once, in all repositories together.'),
    maxGates: z.int().min(1).max(256).describe('How many gates and setup commands may run at once, likewise.'),
    worktrees: z
      .string()
      .regex(/^~?\//, 'expected a folder that begins with / or ~/')
      .describe('The folder for new checkouts.'),
    watchSeconds: z.int().min(1).max(3600).describe('How soon a watched pull request is looked at again.'),
    pullRequests: pullRequests.describe('How pull requests are opened, and which bots are heard on them.'),
    signOff: z.boolean().describe('Add a Signed-off-by trailer to each checkpoint.'),
    allow: allow.describe('What sandboxed code may reach and read, beside the project, its tools and registries.'),
    network: z
      .union([z.boolean(), z.array(hostRule)])
      .describe('In place of the package registries, for setup too: everything, nothing, or these hosts.'),
    passEnv: z.array(z.string().min(1)).describe('Secret-looking variables that sandboxed commands may see.'),
    execRules: z.boolean().describe("Keep Codex's exec rules for the executor, also those that leave the sandbox."),
    scrutinize: z.boolean().describe('Have a critic read each plan before the executor does.'),
    symphony: z
      .strictObject({ targetBranch: branchName })
      .describe("Opt in to the repository's own Symphony and Clanker scripts, which run unsandboxed."),
    notify: z
      .union([command, z.strictObject({ command, webhook }).partial()])
      .describe('A command, a webhook URL or both, told when a run waits or a batch ends.'),
  })
  .partial()
  .meta({ title: 'improve.json' });

const KEYS = [
  ...Object.keys(configSchema.shape),
  'economy',
  'standard',
  'deep',
  'agent',
  'model',
  'effort',
  'command',
  'webhook',
  'targetBranch',
  ...Object.keys(declaredGate.shape),
  ...Object.keys(service.shape),
  ...Object.keys(setupStep.shape),
  ...Object.keys(allow.shape),
  ...Object.keys(pullRequests.shape),
];

export type Config = z.infer<typeof configSchema>;

/** The user's configuration, then the repository's. A later one overrides an earlier one. */
export function readConfigs(repository: string | null, env: Env): Config[] {
  const folders = [join(platformFolder(env, 'config'), 'improve'), ...(repository ? [repository] : [])];
  return folders.map((folder) => readConfig(join(folder, CONFIG_FILE)));
}

export function parseConfig(text: string, name: string): Config {
  return text.trim() ? validate(configSchema, parseLenientJson(text, name, KEYS, ['services', 'env']), name) : {};
}

function readConfig(path: string): Config {
  if (!entryAt(path)) return {};
  const bytes = readSlice(path, 0, MAX_CONFIG_BYTES + 1);
  if (bytes.length > MAX_CONFIG_BYTES) throw new Refusal('bad_input', `${path} is over 256 KiB. Shorten it.`);
  return parseConfig(decodeText(bytes, path), path);
}
