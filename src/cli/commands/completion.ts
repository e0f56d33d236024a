import { Refusal } from '../../base/errors.js';
import { shellWord } from '../../base/text/plain.js';
import { CATALOGUE } from '../catalogue/index.js';
import { type Answer, type Call, type CommandSpec, nameOf } from '../command.js';

const COMMANDS = Object.values(CATALOGUE).flat();
const RUN_IDS = `improve status 2>/dev/null | grep -o '^[^ ]*-[^ ]*'`;

export default async function completion({ args: [shell = ''] }: Call): Promise<Answer> {
  const zsh = (): string => `autoload -Uz bashcompinit && bashcompinit\n${bash()}`;
  const script = new Map(Object.entries({ bash, zsh, fish })).get(shell)?.();
  if (!script) throw new Refusal('usage', `There is no completion for "${shell}". Use bash, zsh or fish.`);
  return { json: { script }, text: () => script };
}

function bash(): string {
  const options = COMMANDS.flatMap((command) => command.options ?? []);
  const valueCases = new Set(
    options.flatMap(({ flags, values }) =>
      values ? [`    ${longFlag(flags)}:*) words='${values.join(' ')}' ;;`] : [],
    ),
  );
  const commandCases = COMMANDS.flatMap((command) => {
    const flags = ['--json', '--help', ...(command.options ?? []).map((option) => longFlag(option.flags))];
    const first = takesId(command) ? `$(${RUN_IDS})` : command.words && `'${command.words.join(' ')}'`;
    return [
      `    *:${nameOf(command)}:-*) words='${flags.join(' ')}' ;;`,
      ...(first ? [`    ${nameOf(command)}:*) words=${first} ;;`] : []),
    ];
  });
  return [
    '_improve() {',
    // The words are matched by hand: `compgen -W` would expand them, and a run's id can be any text.
    `  local typed=\${COMP_WORDS[COMP_CWORD]} words word`,
    `  case \${COMP_WORDS[COMP_CWORD-1]##*/}:\${COMP_WORDS[1]}:$typed in`,
    `    improve:* | codex-improve:*) words='${COMMANDS.map(nameOf).join(' ')}' ;;`,
    ...valueCases,
    ...commandCases,
    '  esac',
    '  COMPREPLY=()',
    `  while read -r word; do [[ -n $word && $word == "$typed"* ]] && COMPREPLY+=("$(printf %q "$word")"); done < <(tr ' ' '\\n' <<<"$words")`,
    '}',
    'complete -o default -F _improve improve codex-improve',
  ].join('\n');
}

function fish(): string {
  return COMMANDS.flatMap((command) => {
    const within = `complete -c improve -n '__fish_seen_subcommand_from ${nameOf(command)}'`;
    const first = takesId(command) ? `(${RUN_IDS})` : command.words?.join(' ');
    return [
      `complete -c improve -n __fish_use_subcommand -f -a ${nameOf(command)} -d ${shellWord(command.summary)}`,
      ...(first ? [`${within} -f -a "${first}"`] : []),
      ...(command.options ?? []).map(
        ({ flags, description, values }) =>
          `${within} -l ${longFlag(flags).slice(2)} -d ${shellWord(description)}${values ? ` -x -a '${values.join(' ')}'` : ''}`,
      ),
    ];
  }).join('\n');
}

function takesId({ usage }: CommandSpec): boolean {
  return /^\S+ [<[]id\b/.test(usage);
}

function longFlag(flags: string): string {
  return /--[\w-]+/.exec(flags)?.[0] ?? flags;
}
