// Prints docs/commands.md from the commands' own help.
import { CATALOGUE } from '../dist/src/cli/catalogue/index.js';
import { nameOf } from '../dist/src/cli/command.js';

const text = (words) => words.replaceAll('|', '\\|').replaceAll('<', '\\<');

function section(command) {
  const options = (command.options ?? []).map(({ flags, description }) => `| \`${flags}\` | ${text(description)} |`);
  return [
    `### ${nameOf(command)}`,
    `\`improve ${command.usage}\``,
    text([`${command.summary}.`, command.details].filter(Boolean).join(' ')),
    ...(options.length ? [['| Option | Meaning |', '|---|---|', ...options].join('\n')] : []),
    ['```sh', ...command.examples.map((example) => `improve ${example}`), '```'].join('\n'),
  ];
}

const page = [
  '# Commands',
  '<!-- Generated from the help by `npm run docs`. -->',
  'Every command takes `--json`, and then prints exactly one JSON value on stdout. Without it, stdout has the answer and ' +
    'stderr the progress. An error is `{"error": {"code", "message"}}`. The [exit codes](running.md#exit-codes) say how a run ended.',
  ...Object.entries(CATALOGUE).flatMap(([group, commands]) => [`## ${group}`, ...commands.flatMap(section)]),
];
console.log(page.join('\n\n'));
