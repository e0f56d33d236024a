import { join } from 'node:path';
import { execa } from 'execa';
import { shellWord } from '../dist/src/base/text/plain.js';
import { providerSchema, reviewReply } from '../dist/src/model/replies.js';
import { agentArgv, commandArgv } from '../dist/src/system/agents/codex/arguments.js';
import { requireCodex, takeInventory } from '../dist/src/system/agents/codex/installation.js';

/**
 * The least that does the job, as a shell script: a worktree, three Codex calls with Improve's own flags, the sandboxed
 * gate and a commit, one after another. Writing the script is not timed. Returns the function that runs it.
 */
export async function floorFor(lab, name, planFile, gate) {
  const checkout = join(lab.root, `floor-${name}`);
  const codex = { program: requireCodex(lab.env), launcher: [], cwd: lab.root, env: lab.env };
  const options = {
    inventory: await takeInventory(codex),
    schemaFile: lab.write('../schema.json', providerSchema(reviewReply)),
    ...{ model: 'gpt-5.6-terra', effort: 'medium', thread: null, tokens: null, keepExecRules: false, withheld: [] },
  };
  const writable = { checkout, writes: { roots: [], tmp: true }, network: true, variables: {} };
  const line = (argv) => argv.map(shellWord).join(' ');
  const ask = (role, sandbox) =>
    `{ echo 'You are the ${role} in Improve.'; cat ${shellWord(planFile)}; } | ${line(agentArgv(codex, sandbox, options))}`;
  const script = [
    line(['git', 'worktree', 'add', '-q', '-b', `floor-${name}`, checkout]),
    ask('executor', writable),
    line(commandArgv(codex, writable, ['bash', '-c', gate], checkout)),
    ask('advisor', { ...writable, writes: null }),
    ask('critic', { ...writable, writes: null }),
    `cd ${shellWord(checkout)}; git add -A; git commit -qm Done`,
  ];
  return () => execa('bash', ['-ec', script.join('\n')], { cwd: lab.repo, env: lab.env, extendEnv: false });
}
