import { join } from 'node:path';
import { execa } from 'execa';
import { shellWord } from '../dist/src/base/text/plain.js';
import { providerSchema, reviewReply } from '../dist/src/model/replies.js';
import { AGENTS, CONFINEMENT } from '../dist/src/system/agents/index.js';
import { NOTHING } from '../dist/src/system/sandbox/sandbox.js';

/**
 * The least that does the job, as a shell script: a worktree, three Codex calls with Improve's own flags, the sandboxed
 * gate on the base and on the change, and a commit, one after another. Writing the script is not timed. Returns the function that runs it.
 */
export async function floorFor(lab, name, planFile, gate) {
  const checkout = join(lab.root, `floor-${name}`);
  // A plain script has Codex's sandbox, with the machine's files and network, and nothing around it.
  const env = { ...lab.env, IMPROVE_NAMESPACES: 'off' };
  const job = join(lab.root, 'floor-job');
  const launch = { program: CONFINEMENT.locate(lab.env), launcher: ['env'], cwd: lab.root, env };
  const request = {
    schemaFile: lab.write('../schema.json', providerSchema(reviewReply)),
    ...{ model: 'gpt-5.6-terra', effort: 'medium', thread: null, tokens: null, keepExecRules: false },
  };
  const writable = { ...NOTHING, checkout, reads: ['/'], writes: [checkout, '/tmp'], network: 'all' };
  const line = (argv) => argv.map(shellWord).join(' ');
  const ask = async (role, sandbox) => {
    const { argv } = await AGENTS.codex.commandLine(launch, { ...request, sandbox }, job);
    return `{ echo 'You are the ${role} in Improve.'; cat ${shellWord(planFile)}; } | ${line(argv)}`;
  };
  const gateLine = line([...(await CONFINEMENT.forCommand(launch, writable, job)).argv, 'bash', '-c', gate]);
  const script = [
    line(['git', 'worktree', 'add', '-q', '-b', `floor-${name}`, checkout]),
    `${gateLine} || true`,
    await ask('executor', writable),
    gateLine,
    await ask('advisor', { ...writable, writes: [] }),
    await ask('critic', { ...writable, writes: [] }),
    `cd ${shellWord(checkout)}; git add -A; git commit -qm Done`,
  ];
  return () => execa('bash', ['-ec', script.join('\n')], { cwd: lab.repo, env: lab.env, extendEnv: false });
}
