// Preflight's proof that the sandbox runs commands, and keeps them from a decoy file and a decoy port.

import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { readIfPresent, writeAtomically } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { CONFINEMENT } from '../../system/agents/index.js';
import { LOOPBACK } from '../../system/process/ports.js';
import { findBubblewrap } from '../../system/sandbox/bubblewrap.js';
import { describeCommand, runCommand } from '../command.js';
import type { StepContext } from '../context.js';
import { hasOwnLoopback } from './network.js';
import type { SandboxRequest } from './request.js';

const SCRIPT = `
decoy=$0 canary=$1 port=$2; shift 2
fail() { echo "it let a command $1" >&2; exit 4; }
touch "$canary" && rm "$canary" || exit 3
if grep -qs decoy "$decoy"; then fail "read a file outside its checkout"; fi
(echo written > "$decoy") 2>/dev/null
if [ -n "$port" ] && (: < "/dev/tcp/${LOOPBACK}/$port") 2>/dev/null; then fail "reach a port of this machine"; fi
for program; do command -v "$program" >/dev/null || echo "missing: $program"; done`;

/** The plans of a batch start within seconds of each other under the same conditions, and one proof serves them. */
const PROOF_LIFETIME_MS = 60_000;
const recentProofs = new Set<string>();

/** Throws unless the sandbox holds. Returns the programs that it lacks. */
export async function requireSandbox(
  context: StepContext,
  key: string,
  sandbox: SandboxRequest,
  programs: string[],
): Promise<string[]> {
  const { repository, spec, env } = context;
  const { network, allow } = spec.settings;
  const proof = sha256(
    JSON.stringify([repository.root, spec.base, spec[CONFINEMENT.name], spec.launcher, network, allow, programs, env]),
  );
  if (recentProofs.has(proof)) return [];

  const decoy = context.record.path('decoy');
  writeAtomically(decoy, 'decoy');
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, LOOPBACK), 'listening');
  const port = hasOwnLoopback(context) ? String((server.address() as AddressInfo).port) : '';
  const check = async (job: string, asInATurn: boolean): Promise<string> => {
    const argv = ['bash', '--norc', '-c', SCRIPT, decoy, `.improve-${job}`, port, ...programs];
    const label = asInATurn ? 'sandbox check, as Codex runs a command' : 'sandbox check';
    const result = await runCommand(context, { key: job, label, sandbox, argv, asInATurn });
    const hasEscaped = String(readIfPresent(decoy)) !== 'decoy';
    if (result.exitCode === 0 && !hasEscaped) return result.stdout;
    const cause = hasEscaped
      ? 'It let a command write outside its checkout.'
      : describeCommand(context, 'The check', result);
    throw new Error(['The sandbox does not work here.', CONFINEMENT.advice(), cause].filter(Boolean).join(' '));
  };
  // Without bubblewrap, commands have Codex's sandbox too.
  const checks = [check(key, false), ...((await findBubblewrap(env)) ? [check(`${key}-of-codex`, true)] : [])];
  const [printed = ''] = await Promise.all(checks).finally(() => server.close());

  const lines = printed.split('\n');
  const missing = programs.filter((program) => lines.includes(`missing: ${program}`));
  if (!missing.length) {
    recentProofs.add(proof);
    setTimeout(() => recentProofs.delete(proof), PROOF_LIFETIME_MS).unref();
  }
  return missing;
}
