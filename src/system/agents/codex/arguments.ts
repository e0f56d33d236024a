import type { TurnRequest } from '../agent-cli.js';
import type { Sandbox } from '../confinement.js';
import type { Launch } from '../launch.js';
import { hasAllowRules, type Inventory } from './installation.js';
import { flags, type Table, untrusted } from './settings.js';

// Codex and its launcher run outside the sandbox, so neither ever starts in a folder that an agent has written: a
// version manager's shim would take its interpreter from there.

/** One command in the sandbox, with no model. Codex makes the folder that it starts in writable, so that must be new. */
export function commandArgv(codex: Launch, sandbox: Sandbox, argv: string[], emptyFolder: string): string[] {
  const writes = sandbox.writes && { ...sandbox.writes, roots: [sandbox.checkout, ...sandbox.writes.roots] };
  const within = (folder: string): string[] => ['/bin/sh', '-c', 'cd "$0" && exec "$@"', folder];
  const settings = flags(sandboxSettings({ ...sandbox, writes }));
  return [
    ...codex.launcher,
    ...within(emptyFolder),
    codex.program,
    'sandbox',
    ...settings,
    '--',
    ...within(sandbox.checkout),
    ...argv,
  ];
}

/** One agent turn, with the prompt on stdin. A resumed thread remembers no guardrail, so every turn has them all. */
export function agentArgv(codex: Launch, inventory: Inventory, options: TurnRequest): string[] {
  const { sandbox, tokens } = options;
  const keepsRules = sandbox.writes !== null && (options.keepExecRules || !hasAllowRules(inventory));
  // Excluding a variable would replace the operator's own exclusions. Emptying it adds to them.
  const emptied = Object.fromEntries(options.withheld.map((name) => [name, '']));
  const settings: Table = {
    ...sandboxSettings({ ...sandbox, variables: { ...emptied, ...sandbox.variables } }),
    model_reasoning_effort: options.effort,
    approval_policy: 'never',
    web_search: 'disabled',
    'agents.enabled': false,
    mcp_servers: Object.fromEntries(inventory.mcpServers.map((name) => [name, { enabled: false }])),
    notify: [],
    // A login shell would reset PATH and read secrets back in from the profile.
    allow_login_shell: false,
    // AGENTS.md may be an agent's work. The prompt quotes the base commit's instead.
    project_doc_max_bytes: 0,
    ...(!sandbox.writes && { 'skills.include_instructions': false }),
    ...(tokens !== null && {
      'features.rollout_budget': { enabled: true, limit_tokens: tokens, reminder_at_remaining_tokens: [] },
    }),
    suppress_unstable_features_warning: true,
  };
  return [
    ...[...codex.launcher, codex.program, 'exec', '--cd', sandbox.checkout],
    ...['--sandbox', modeOf(sandbox), '--model', options.model, '--output-schema', options.schemaFile],
    ...(keepsRules ? [] : ['--ignore-rules']),
    ...inventory.unwantedFeatures.flatMap((feature) => ['--disable', feature]),
    ...flags(settings),
    ...(options.thread ? ['resume', threadId(options.thread)] : []),
    ...['--skip-git-repo-check', '--json', '-'],
  ];
}

function sandboxSettings(sandbox: Sandbox): Table {
  const { checkout, writes, network, variables } = sandbox;
  return {
    sandbox_mode: modeOf(sandbox),
    ...untrusted(checkout),
    'shell_environment_policy.set': variables,
    ...(writes && {
      sandbox_workspace_write: {
        writable_roots: writes.roots,
        network_access: network !== false,
        exclude_slash_tmp: !writes.tmp,
      },
    }),
    ...(writes &&
      Array.isArray(network) && {
        'features.network_proxy': {
          enabled: true,
          domains: Object.fromEntries(network.map((host) => [host, 'allow'])),
        },
      }),
  };
}

function modeOf({ writes }: Sandbox): string {
  return writes ? 'workspace-write' : 'read-only';
}

/** It comes from Temporal and becomes an argument. */
function threadId(thread: string): string {
  if (!/^[0-9a-f][0-9a-f-]+$/.test(thread)) throw new Error(`${JSON.stringify(thread)} is not a thread id.`);
  return thread;
}
