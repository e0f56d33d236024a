import * as z from 'zod';
import { Refusal } from '../../../base/errors.js';
import { realPathOrNull } from '../../../base/files.js';
import { type Env, findProgram } from '../../../base/programs.js';
import { remembering } from '../../../base/remember.js';
import { oneLine } from '../../../base/text/plain.js';
import { askProgram, identityOf } from '../../process/program.js';
import { environmentBehind, type Launch } from '../launch.js';
import { BARE } from './arguments.js';
import { readOwnSettings } from './own-settings.js';

export const TITLE = 'Claude Code';
/** The one that its confinement was proven with. It ignores a setting that it does not know. */
const OLDEST = '2.1.358';
const versions = remembering<string>(3_600_000);

export function requireClaude(env: Env): string {
  const program = findProgram('claude', env);
  if (program) return program;
  throw new Refusal(
    'no_claude',
    `${TITLE} is not on PATH. To install it, run: npm install -g @anthropic-ai/claude-code`,
  );
}

export function usableVersion(claude: Launch): Promise<string> {
  return versions(identityOf(claude), async () => {
    // It has to start in the checkout, where a shim would obey a version file that an agent wrote.
    if (/\/shims\/|volta-shim$/m.test(`${claude.program}\n${realPathOrNull(claude.program)}`))
      throw new Error(
        `${claude.program} is a version manager's shim. Put the folder of the program itself first on PATH.`,
      );
    const [printed, help] = await Promise.all([ask(claude, '--version'), ask(claude, '--help')]);
    const version = oneLine(printed.slice(printed.lastIndexOf('\n') + 1));
    const isOld = String(/\d+\.\d+\.\d+/.exec(version)?.[0] ?? 0).localeCompare(OLDEST, 'en', { numeric: true }) < 0;
    if (isOld)
      throw new Error(`${version} is too old: Improve needs ${OLDEST} or later. To upgrade it, run: claude update`);
    const unknown = BARE.filter((flag) => flag.startsWith('--') && !help.includes(flag));
    if (unknown.length)
      throw new Error(`${version} does not have ${unknown.join(', ')}. Upgrade Improve, or go back to ${OLDEST}.`);
    return version;
  });
}

export async function signIn(claude: Launch): Promise<string | null> {
  // A turn cannot start with settings that cannot be read.
  readOwnSettings(await environmentBehind(claude));
  // It fails if nobody is signed in.
  const printed = await ask(claude, 'auth', 'status').catch(() => null);
  if (!printed) return null;
  const answer = JSON.parse(printed.slice(printed.search(/^\{/m)));
  const { loggedIn, authMethod } = z.object({ loggedIn: z.boolean(), authMethod: z.string() }).parse(answer);
  return loggedIn ? oneLine(authMethod) : null;
}

function ask(claude: Launch, ...args: string[]): Promise<string> {
  return askProgram(TITLE, { ...claude, env: { ...claude.env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' } }, args);
}
