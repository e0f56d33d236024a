import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { without } from '../../../base/environment.js';
import { makeFolder } from '../../../base/files.js';
import { secretValues } from '../../../base/known-secrets.js';
import { packagePath } from '../../../base/package.js';
import { nodeProgram } from '../../../base/programs.js';
import { NO_USAGE } from '../../../model/usage.js';
import type { TurnRequest, TurnStart } from '../agent-cli.js';
import { environmentBehind, type Launch } from '../launch.js';
import type { Metering } from './meter.js';
import { readOwnSettings } from './own-settings.js';
import { guardOf, writeShell } from './shell.js';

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
  // Each command starts in the checkout.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
  DISABLE_AUTOUPDATER: '1',
  BASH_DEFAULT_TIMEOUT_MS: '600000',
  BASH_MAX_TIMEOUT_MS: '1500000',
};

const AS_WRITER = [
  '--tools',
  'Read,Glob,Grep,Edit,Write,Bash',
  '--allowedTools',
  'Bash',
  '--permission-mode',
  'acceptEdits',
];

/** One turn, with the prompt on stdin. A resumed thread remembers no guardrail, so every turn has them all. */
export async function startTurn(claude: Launch, request: TurnRequest, job: string): Promise<TurnStart> {
  const { sandbox, model, effort, schemaFile, thread, usage, tokens, readable } = request;
  const env = await environmentBehind(claude);
  const own = readOwnSettings(env);
  const confined = sandbox.writes.length ? await request.confine([guardOf(job)]) : null;
  const ofTheProvider = Object.keys(env).filter((name) => name.startsWith('ANTHROPIC_'));
  const metering: Metering = {
    checkout: sandbox.checkout,
    variables: {
      ...VARIABLES,
      // Three minutes of its own retries would hide an outage.
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? '3',
      CLAUDE_CODE_TMPDIR: makeFolder(join(job, 'tmp')),
      ...(confined && writeShell(job, confined.argv, without(env, ofTheProvider))),
    },
    before: usage ?? NO_USAGE,
    tokens,
  };
  // The sandbox holds its shell, and `--restricted` with these its file tools.
  const deny = sandbox.guarded
    .map((path) => basename(path))
    .flatMap((name) => [`Edit(./${name})`, `Edit(./${name}/**)`]);
  const argv = [
    ...claude.launcher,
    ...[nodeProgram(), packagePath('dist/src/system/agents/claude/meter.js'), JSON.stringify(metering)],
    ...[claude.program, '--print', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
    ...BARE,
    ...['--model', model, '--effort', effort, '--json-schema', readFileSync(schemaFile, 'utf8')],
    ...(confined ? AS_WRITER : asReader()),
    ...['--settings', JSON.stringify({ ...own.settings, permissions: { deny } })],
    ...readable.flatMap((folder) => ['--add-dir', folder]),
    ...(thread ? [`--resume=${thread}`] : []),
  ];
  return { argv, gateway: confined?.gateway, secrets: secretValues({ env: own.variables }) };
}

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
