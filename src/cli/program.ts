import { Command, InvalidArgumentError, Option } from 'commander';
import { CATALOGUE, EVERY_DAY } from './catalogue/index.js';
import { type CommandSpec, nameOf, type OptionSpec } from './command.js';

export type Action = (name: string, args: string[], options: Record<string, unknown>) => Promise<void>;

const FIRST_HELP = 'New here? Try: improve demo\nFor all commands: improve help all';
const MORE_HELP = "For a command's options and examples: improve COMMAND --help\nEvery command takes --json.";

/** The parser and the help, made from the catalogue. It throws instead of exiting. */
export function buildProgram(action: Action, write: (text: string) => void, { listsAll = false } = {}): Command {
  const program = new Command('improve')
    .description('Turns written plans into reviewed git commits while you are away.')
    .option('--json', 'print exactly one JSON value on stdout')
    .option('-V, --version', 'print the version')
    .helpCommand(false)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ writeOut: write, writeErr: write, outputError: () => {} })
    .addHelpText('after', listsAll ? `\n${MORE_HELP}` : `\n${FIRST_HELP}\n${MORE_HELP}`);

  for (const [group, specs] of Object.entries(CATALOGUE)) {
    for (const spec of specs) addCommand(program.commandsGroup(`${group}:`), spec, action);
  }
  if (!listsAll) program.helpInformation = () => firstPage(program);
  return program;
}

function firstPage(program: Command): string {
  const summaryOf = (name: string): string => program.commands.find((one) => one.name() === name)?.summary() ?? '';
  const commands = EVERY_DAY.map((name) => `  ${name.padEnd(10)}${summaryOf(name)}\n`).join('');
  return `Usage: improve [options] [command]\n\n${program.description()}\n\n${commands}`;
}

function addCommand(program: Command, spec: CommandSpec, action: Action): void {
  const command = program
    .command(spec.usage)
    .summary(spec.summary)
    .description([`${spec.summary}.`, spec.details].filter(Boolean).join(' '))
    .addHelpText('after', `\nExamples:\n${spec.examples.map((example) => `  improve ${example}`).join('\n')}`)
    .action(() => action(nameOf(spec), command.args, command.opts()));
  for (const option of spec.options ?? []) command.addOption(toOption(option));
}

function toOption({ flags, description, type }: OptionSpec): Option {
  const option = new Option(flags, description);
  if (type === 'list') return option.argParser((value, earlier: string[] = []) => [...earlier, value]);
  return type === 'number' ? option.argParser(parseCount) : option;
}

/** Takes "200000", "200,000", "200k" and "1.5m". */
function parseCount(text: string): number {
  const [, digits, unit = ''] = /^(\d+(?:\.\d+)?)([km]?)$/i.exec(text.replace(/[,_](?=\d{3})/g, '')) ?? [];
  if (!digits) throw new InvalidArgumentError('Expected a number, such as 4 or 200k.');
  return unit ? Math.round(Number(digits) * (unit.toLowerCase() === 'k' ? 1e3 : 1e6)) : Number(digits);
}
