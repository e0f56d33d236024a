import { packagePath } from '../../../base/package.js';
import { remembering } from '../../../base/remember.js';
import { oneLine } from '../../../base/text/plain.js';
import { runForOutput } from '../../process/output.js';
import { identityOf } from '../../process/program.js';
import { NOTHING } from '../../sandbox/sandbox.js';
import type { Launch } from '../launch.js';
import { type CodexTurn, turnArguments } from './arguments.js';
import { ask, takeInventory } from './installation.js';

/** The sandbox of 0.161 cannot hide two files at once. */
const OLDEST = '0.165.0';
const UPGRADE = 'To upgrade it, run: npm install -g @openai/codex@latest';
const versions = remembering<string>(3_600_000);

/** Its version, if that is recent enough and takes the flags of a real turn. */
export function usableVersion(codex: Launch): Promise<string> {
  return versions(identityOf(codex), async () => {
    const [printed, complaint] = await Promise.all([ask(codex, '--version'), complaintAboutFlags(codex)]);
    const version = oneLine(printed.slice(printed.lastIndexOf('\n') + 1));
    // A build from source calls itself 0.0.0.
    const number = /\b(?!0\.0\.0)\d+\.\d+\.\d+/.exec(version)?.[0] ?? OLDEST;
    if (number.localeCompare(OLDEST, 'en', { numeric: true }) < 0)
      throw new Error(`${version} is too old: Improve needs ${OLDEST} or later. ${UPGRADE}`);
    if (!complaint) return version;
    // If the fault is in the owner's own config.toml, this throws first.
    await takeInventory(codex);
    throw new Error(`${version} does not accept a turn's flags and settings (${complaint}). ${UPGRADE}`);
  });
}

/** Given no prompt, Codex reads its flags and settings, and ends before it calls a model. */
async function complaintAboutFlags(codex: Launch): Promise<string | null> {
  const { cwd, env } = codex;
  const request: CodexTurn = {
    model: 'none',
    effort: 'low',
    thread: null,
    tokens: null,
    keepExecRules: false,
    sandbox: { ...NOTHING, checkout: cwd },
    schemaFile: packagePath('improve.schema.json'),
  };
  const turn = turnArguments({ home: cwd, unwantedFeatures: [], mcpServers: [] }, request);
  const [program = '', ...args] = [...codex.launcher, codex.program, ...turn];
  const { stderr } = await runForOutput(program, args, { cwd, env, timeoutMs: 600_000 });
  const complaint = /^error\b.*/ims.exec(stderr)?.[0];
  return complaint ? oneLine(complaint, 300) : null;
}
