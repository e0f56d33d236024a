import { join } from 'node:path';
import { envWords } from '../../../base/environment.js';
import { makeFolder } from '../../../base/files.js';
import type { Bubblewrap } from '../../sandbox/bubblewrap.js';
import { aroundAgent } from '../../sandbox/namespaces.js';
import { wire } from '../../sandbox/own-network.js';
import type { Confined, Sandbox } from '../../sandbox/sandbox.js';
import type { TurnRequest } from '../agent-cli.js';
import { hasAllowRules, type Inventory } from './installation.js';
import { permissionSettings } from './permissions.js';
import { flags, type Table } from './settings.js';

// Codex and its launcher run outside the sandbox, so neither ever starts in a folder that an agent has written: a
// version manager's shim would take its interpreter from there.

export type CodexTurn = Omit<TurnRequest, 'usage' | 'readable' | 'confine'>;

/** Codex's own proxy goes on to the user's, and replaces these for commands. */
const USUAL_PROXY = /^(https?|all|no)_proxy$/i;

/** Words that put Codex itself in the job's namespaces, where its sandbox can be nested in them. */
export function around(
  bubblewrap: Bubblewrap | null,
  program: string,
  sandbox: Sandbox,
  job: string,
): Confined & { inner: Sandbox } {
  if (bubblewrap?.nests) return aroundAgent(bubblewrap, sandbox, job, [program]);
  return { argv: [], inner: { ...sandbox, withheld: sandbox.withheld.filter((name) => !USUAL_PROXY.test(name)) } };
}

/** The words that run the command which follows them in Codex's sandbox, with no model. */
export function inOwnSandbox(program: string, sandbox: Sandbox, job: string): Confined {
  const { checkout, network, reads } = sandbox;
  // Only on Linux do Codex's commands have a loopback of their own.
  const wiring = network !== 'all' && process.platform === 'linux' ? wire(network, job, { withProxy: false }) : null;
  const withheld = sandbox.withheld.filter((name) => !USUAL_PROXY.test(name));
  const within = (folder: string): string[] => ['/bin/sh', '-c', 'cd "$0" && exec "$@"', folder];
  const argv = [
    ...within(makeFolder(join(job, 'start'))),
    ...envWords({}, withheld),
    ...[program, 'sandbox'],
    ...flags(permissionSettings({ ...sandbox, reads: wiring ? [...reads, wiring.sockets] : reads, withheld: [] })),
    '--',
    ...within(checkout),
    ...(wiring?.words ?? []),
  ];
  return { argv, gateway: wiring?.gateway };
}

/** One agent turn, with the prompt on stdin. A resumed thread remembers no guardrail, so every turn has them all. */
export function turnArguments(inventory: Inventory, options: CodexTurn): string[] {
  const { sandbox, tokens } = options;
  const isWriter = sandbox.writes.length > 0;
  const keepsRules = isWriter && (options.keepExecRules || !hasAllowRules(inventory));
  const settings: Table = {
    ...permissionSettings(sandbox),
    model_reasoning_effort: options.effort,
    approval_policy: 'never',
    web_search: 'disabled',
    'agents.enabled': false,
    mcp_servers: Object.fromEntries(inventory.mcpServers.map((name) => [name, { enabled: false }])),
    notify: [],
    // A login shell would reset PATH and read secrets back in from the profile.
    allow_login_shell: false,
    // AGENTS.md may be an agent's work. The prompt quotes the user's own instead.
    project_doc_max_bytes: 0,
    ...(!isWriter && { 'skills.include_instructions': false }),
    ...(tokens !== null && {
      'features.rollout_budget': { enabled: true, limit_tokens: tokens, reminder_at_remaining_tokens: [] },
    }),
    suppress_unstable_features_warning: true,
  };
  return [
    ...['exec', '--cd', sandbox.checkout],
    ...['--model', options.model, '--output-schema', options.schemaFile],
    ...(keepsRules ? [] : ['--ignore-rules']),
    ...inventory.unwantedFeatures.flatMap((feature) => ['--disable', feature]),
    ...flags(settings),
    ...(options.thread ? ['resume', threadId(options.thread)] : []),
    ...['--skip-git-repo-check', '--json', '-'],
  ];
}

/** It comes from Temporal and becomes an argument. */
function threadId(thread: string): string {
  if (!/^[0-9a-f][0-9a-f-]+$/.test(thread)) throw new Error(`${JSON.stringify(thread)} is not a thread id.`);
  return thread;
}
