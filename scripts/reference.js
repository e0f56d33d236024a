// Prints docs/commands.md from the commands' own help.
import { CATALOGUE } from '../dist/src/cli/catalogue/index.js';
import { nameOf } from '../dist/src/cli/command.js';

const text = (words) => words.replaceAll('<', '\\<');
const lineOf = ({ flags, description }) => `- \`${flags}\`: ${text(description)}`;

const uses = Object.values(CATALOGUE).flatMap((commands) =>
  commands.flatMap(({ options = [] }) => options.map(lineOf)),
);
const shared = new Set(uses.filter((line) => uses.filter((other) => other === line).length > 2).sort());

function section(command) {
  const { usage, summary, details, options = [] } = command;
  const own = options.map(lineOf).filter((line) => !shared.has(line));
  const others = options
    .filter((option) => shared.has(lineOf(option)))
    .map(({ flags }) => `\`${flags.replace(/ [<[].*/, '')}\``);
  return [
    `### ${nameOf(command)}`,
    `\`improve ${usage}\``,
    text([`${summary}.`, details].filter(Boolean).join(' ')),
    own.join('\n'),
    others.length && `Shared: ${others.join(', ')}`,
  ].filter(Boolean);
}

const page = [
  '# Commands',
  '<!-- Generated from the help by `npm run docs`. -->',
  '`improve COMMAND --help` has examples. With `--json`, every command prints exactly one JSON value on stdout, and an error is ' +
    '`{"error": {"code", "message"}}`. Otherwise stdout has the answer and stderr the progress. See also the ' +
    '[exit codes](running.md#exit-codes) and the [shared options](#shared-options).',
  ...Object.entries(CATALOGUE).flatMap(([group, commands]) => [`## ${group}`, ...commands.flatMap(section)]),
  '## Shared options',
  [...shared].join('\n'),
];
console.log(page.join('\n\n'));
