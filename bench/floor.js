import { join } from 'node:path';
import { execa } from 'execa';
import { shellWord } from '../dist/src/base/text/plain.js';
import { providerSchema, reviewReply } from '../dist/src/model/replies.js';
import { AGENTS, CONFINEMENT } from '../dist/src/system/agents/index.js';

/**
 * The least that does the job, as a shell script: a worktree, three Codex calls with Improve's own flags, the sandboxed
 * gate on the base and on the change, and a commit, one after another. Writing the script is not timed. Returns the function that runs it.
 */
export async function floorFor(lab, name, planFile, gate) {
  const checkout = join(lab.root, `floor-${name}`);
  const launch = { program: CONFINEMENT.locate(lab.env), launcher: [], cwd: lab.root, env: lab.env };
  const request = {
    schemaFile: lab.write('../schema.json', providerSchema(reviewReply)),
    ...{ model: 'gpt-5.6-terra', effort: 'medium', thread: null, tokens: null, keepExecRules: false, withheld: [] },
  };
  const writable = { checkout, writes: { roots: [], tmp: true }, network: true, variables: {} };
  const line = (argv) => argv.map(shellWord).join(' ');
  const ask = async (role, sandbox) => {
    const argv = await AGENTS.codex.commandLine(launch, { ...request, sandbox }, join(lab.root, 'floor-job'));
    return `{ echo 'You are the ${role} in Improve.'; cat ${shellWord(planFile)}; } | ${line(argv)}`;
  };
  const gateLine = line(CONFINEMENT.commandLine(launch, writable, ['bash', '-c', gate], checkout));
  const script = [
    line(['git', 'worktree', 'add', '-q', '-b', `floor-${name}`, checkout]),
    `${gateLine} || true`,
    await ask('executor', writable),
    gateLine,
    await ask('advisor', { ...writable, writes: null }),
    await ask('critic', { ...writable, writes: null }),
    `cd ${shellWord(checkout)}; git add -A; git commit -qm Done`,
  ];
  return () => execa('bash', ['-ec', script.join('\n')], { cwd: lab.repo, env: lab.env, extendEnv: false });
}
