import { fstatSync, writeFileSync } from 'node:fs';
import { CommanderError } from 'commander';
import { hasCode, messageOf, Refusal } from '../base/errors.js';
import { plain } from '../base/text/plain.js';
import type { AgentChoice } from '../model/agent-choice.js';
import { EXPECTED } from './catalogue/index.js';
import { type Answer, type Call, EXIT } from './command.js';
import { buildProgram } from './program.js';

const STDOUT = 1;

/** Runs one command line, prints its answer and exits. */
export async function main(argv: string[], { coordinator }: { coordinator: boolean }): Promise<never> {
  const json = coordinator || argv.includes('--json');
  const answer = await answerTo(argv, json, coordinator).catch((error) => failure(error, json));
  const text = json ? jsonText(answer.json) : answer.text();
  // The callback of the write that failed hears of it too.
  process.stdout.on('error', () => {});
  try {
    for await (const part of answer.stream ?? []) await print(part);
    if (text) await print(text.endsWith('\n') ? text : `${text}\n`);
  } catch (error) {
    // Whoever reads our output may stop early, as `head` does.
    if (!hasCode(error, 'EPIPE')) {
      process.stderr.write(`improve: The output could not be written (${messageOf(error)}). Send it elsewhere.\n`);
      process.exit(answer.code || EXIT.failed);
    }
  }
  process.exit(answer.code ?? EXIT.ok);
}

async function print(text: string | Buffer): Promise<void> {
  // Node's stream for a file takes a partial write for a whole one.
  if (fstatSync(STDOUT).isFile()) return writeFileSync(STDOUT, text);
  await new Promise<void>((resolve, reject) => {
    process.stdout.write(text, (error) => (error ? reject(error) : resolve()));
  });
}

async function answerTo(argv: string[], json: boolean, coordinator: boolean): Promise<Answer> {
  if (argv.some((word) => word === '--version' || word === '-V') && argv.every((word) => word.startsWith('-'))) {
    const { version } = (await import('../base/package.js')).buildInfo();
    return { json: { version }, text: () => version };
  }
  const [first = '', ...rest] = argv.filter((word) => word !== '--json');
  if (Object.hasOwn(EXPECTED, first)) throw new Refusal('usage', `There is no command "${first}". ${EXPECTED[first]}`);
  const isHelp = ['help', '--help', '-h'].includes(first);
  const listsAll = isHelp && ['all', '--all'].includes(String(rest[0]));
  let help = '';
  let answer: Answer = { json: null, text: () => '' };
  const say = (line: string): void => {
    if (!json) process.stderr.write(`${plain(line)}\n`);
  };
  const program = buildProgram(
    async (name, args, given) => {
      const { agent, model, criticAgent, criticModel, ...options } = given as AgentChoice;
      const [{ connect }, command] = await Promise.all([import('../client/index.js'), import(`./commands/${name}.js`)]);
      const improve = connect({ onNews: say, agent, model, criticAgent, criticModel });
      const call: Call<unknown> = { improve, args, options, json, coordinator, say };
      answer = await (command.default as (call: Call<unknown>) => Promise<Answer>)(call);
    },
    (text) => {
      help += text;
    },
    { listsAll },
  );
  try {
    await program.parseAsync(listsAll ? ['--help'] : first === 'help' ? [...rest, '--help'] : argv, { from: 'user' });
    return answer;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code.startsWith('commander.help')) return { json: { help }, text: () => help };
    const command = program.commands.find((known) => argv.includes(known.name()))?.name();
    const fix = `For its usage, run: improve ${command ? `${command} ` : ''}--help`;
    throw new Refusal(
      'usage',
      `${error.message
        .replace(/^error: /, '')
        .replace(/\s+/g, ' ')
        .replace(/(?<![.)])$/, '.')} ${fix}`,
    );
  }
}

function failure(error: unknown, json: boolean): Answer {
  const refused = error instanceof Refusal;
  const message = refused ? error.message : `${messageOf(error)} To check the installation, run: improve doctor`;
  if (!json) process.stderr.write(`improve: ${plain(message)}\n`);
  if (!refused && process.env.IMPROVE_DEBUG) console.error(error);
  return {
    json: { error: { code: refused ? error.code : 'failed', message } },
    text: () => '',
    code: refused ? EXIT.refused : EXIT.failed,
  };
}

/** JSON leaves the C1 controls as they are, and a terminal would obey them. */
function jsonText(value: unknown): string {
  const text = JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined);
  return text.replace(/[\u007f-\u009f]/g, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
