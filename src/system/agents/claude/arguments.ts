import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../../../base/files.js';
import { packagePath } from '../../../base/package.js';
import { shellWord } from '../../../base/text/plain.js';
import { GRANTS } from '../../../model/options.js';
import { NO_USAGE } from '../../../model/usage.js';
import type { TurnRequest } from '../agent-cli.js';
import type { Launch } from '../launch.js';
import type { Metering } from './meter.js';

/** Together these keep it from loading any hook, MCP server, skill, setting or instruction, and from asking anyone. */
export const BARE = [
  '--safe-mode',
  '--restricted',
  '--strict-mcp-config',
  '--disable-slash-commands',
  '--permission-prompts',
  'none',
];

const VARIABLES = {
  // A prompt quotes the diff, and "@path" in it would bring that file in.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
  // For its system prompt it would run git in the checkout, outside the sandbox.
  CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  CLAUDE_CODE_NO_MODEL_FALLBACK: '1',
  // Its sandbox leaves placeholders in whichever folder a command starts in.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
  DISABLE_AUTOUPDATER: '1',
  BASH_DEFAULT_TIMEOUT_MS: '600000',
  BASH_MAX_TIMEOUT_MS: '1500000',
};

/** One turn, with the prompt on stdin. A resumed thread remembers no guardrail, so every turn has them all. */
export function agentArgv({ launcher, program, env }: Launch, request: TurnRequest, job: string): string[] {
  const { sandbox, model, effort, schemaFile, thread, usage, tokens, readable } = request;
  const metering: Metering = {
    checkout: sandbox.checkout,
    // Three minutes of its own retries would hide an outage.
    variables: {
      ...VARIABLES,
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? '3',
      CLAUDE_ENV_FILE: writeVariables(request, job),
    },
    before: usage ?? NO_USAGE,
    tokens,
  };
  return [
    ...[...launcher, process.execPath, packagePath('dist/src/system/agents/claude/meter.js'), JSON.stringify(metering)],
    ...[program, '--print', '--output-format', 'stream-json', '--verbose', '--include-partial-messages', ...BARE],
    ...['--model', model, '--effort', effort, '--json-schema', readFileSync(schemaFile, 'utf8')],
    ...(sandbox.writes ? asWriter(request) : asReader()),
    ...readable.flatMap((folder) => ['--add-dir', folder]),
    ...(thread ? [`--resume=${thread}`] : []),
  ];
}

/** No shell, since its sandbox cannot keep a checkout as it is. */
function asReader(): string[] {
  const note = packagePath('prompts/parts/no-shell.md');
  return [
    '--tools',
    'Read,Glob,Grep',
    '--permission-mode',
    'dontAsk',
    '--append-system-prompt',
    readFileSync(note, 'utf8'),
  ];
}

/** The sandbox holds its shell, and `--restricted` with the permissions its file tools. */
function asWriter({ sandbox: { checkout, writes, network }, gitDir, withheld }: TurnRequest): string[] {
  const roots = writes?.roots ?? [];
  const closed = ['.git', ...GRANTS.filter((name) => !roots.includes(join(checkout, name)))];
  const settings = {
    sandbox: {
      ...{ enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false, autoAllowBashIfSandboxed: true },
      network: { allowedDomains: network ? ['*'] : [], allowLocalBinding: !!network },
      filesystem: {
        allowWrite: [...roots, ...(writes?.tmp ? ['/tmp'] : [])],
        denyWrite: [gitDir, ...closed.map((name) => join(checkout, name))],
      },
      credentials: { envVars: withheld.map((name) => ({ name, mode: 'deny' })) },
    },
    permissions: { deny: closed.flatMap((name) => [`Edit(./${name})`, `Edit(./${name}/**)`]) },
  };
  const tools = ['--tools', 'Read,Glob,Grep,Edit,Write,Bash', '--allowedTools', 'Bash'];
  return [...tools, '--permission-mode', 'acceptEdits', '--settings', JSON.stringify(settings)];
}

/** Its shell reads this before each command. The program itself must not have them: they lead to writable folders. */
function writeVariables({ sandbox, withheld }: TurnRequest, job: string): string {
  const isName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);
  // Its sandbox sets these itself, to lead through its proxy.
  const own = Object.entries(sandbox.variables).filter(
    ([name]) => isName(name) && !/^(no_proxy|GIT_SSH_COMMAND)$/i.test(name),
  );
  const lines = [
    'export PATH="$IMPROVE_PATH"',
    ...withheld.filter((name) => isName(name) && !/_proxy$/i.test(name)).map((name) => `unset ${name}`),
    ...own.map(([name, value]) => `export ${name}=${value ? shellWord(value) : "''"}`),
  ];
  const file = join(job, 'variables.sh');
  writeAtomically(file, `${lines.join('\n')}\n`);
  return file;
}
