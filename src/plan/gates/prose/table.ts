import type { Block } from '../../markdown/blocks.js';
import type { Document } from '../../markdown/document.js';
import { codesIn, MARK, readProse, withoutAsides } from '../../markdown/prose.js';
import { blocksOf } from '../../sections.js';
import { isCommand } from '../commands.js';
import { whyNotRun } from '../unfit.js';
import { type Check, checksIn } from './checks.js';
import { type Criterion, collectCriteria } from './collect.js';
import { setsApart } from './wording.js';

/** What a plan's "Commands you will need" says. */
export interface CommandsTable {
  setup: string[];
  checks: Check[];
  /** Every command that it names, and whether its row calls it manual, live or the like. */
  listed: { command: string; isSetApart: boolean }[];
  /** Where it says that commands are run, if not at the root. */
  folder: string | null;
}

const INSTALL = /^(?:install|set ?up|bootstrap|dep(?:s|endencies)$|sync\b|restore$|instala|安装)/i;
const FOLDER = new RegExp(
  `(?:(?:^run|\\b(?:all|commands?|everything))\\b[^.]{0,30}?\\b(?:from|in|inside)|working directory(?::| is)) (?:the )?(${MARK})`,
  'i',
);

export function readCommandsTable(document: Document): CommandsTable {
  const blocks = blocksOf(document, 'commands');
  const all = collectCriteria(blocks.filter((block) => block.kind === 'table' || !folderIn(block)))
    .slice(0, 200)
    .map(withPurpose);
  const first = all.find((row) => commandsOf(row).length > 0);
  const folder = blocks.map(folderIn).find(Boolean) ?? enteredBy(first && commandsOf(first)[0]);
  const rows = all.filter((row) => !enteredBy(commandsOf(row)[0]));
  const setup = rows
    .filter(isInstall)
    .flatMap((row) => commandsOf(row).slice(0, /\bor\b/.test(row.prose.text) ? 1 : undefined))
    .filter((command) => !whyNotRun(command) && !addsADependency(command));
  return {
    setup: setup.map((command) => (folder && !/^\(?cd /.test(command) ? `cd ${folder} && ${command}` : command)),
    checks: checksIn(rows.filter((row) => !isInstall(row))),
    listed: rows.flatMap((row) =>
      commandsOf(row).map((command) => ({
        command,
        isSetApart: setsApart(`${row.purpose ?? ''} ${commandCell(row)}`),
      })),
    ),
    folder,
  };
}

/** A table that opens with a bare `cd app` means its other rows to be run there. */
function enteredBy(command = ''): string | null {
  return /^cd (?:\.\/)?(\w[\w/-]*?)\/?$/.exec(command)?.[1] ?? null;
}

function commandCell({ prose }: Criterion): string {
  return prose.text.split(' → ')[0] ?? '';
}

function commandsOf(row: Criterion): string[] {
  return codesIn(row.prose, withoutAsides(commandCell(row))).filter((code) => isCommand(code));
}

function isInstall(row: Criterion): boolean {
  return INSTALL.test(row.purpose ?? '') && !/\b(?:not|never|none|no install)\b/i.test(commandCell(row));
}

/** That is the plan's work, and no setup. */
function addsADependency(command: string): boolean {
  return /\b(?:add|get) |\b(?:npm|pnpm|bun) (?:i|install) (?:-D |--save\S* )?[@a-z]/.test(command);
}

/** A list has the purpose before a colon: "Install: `npm ci`". */
function withPurpose(row: Criterion): Criterion {
  return { ...row, purpose: row.purpose ?? /^([\w /+-]{1,40}):/.exec(row.prose.text)?.[1] };
}

/** "Run all commands from `web/`", in a sentence, a heading or a column's name. */
function folderIn(block: Block): string | null {
  if (block.kind === 'code' || block.nesting > 0) return null;
  const source = block.kind === 'table' ? block.header.join('. ') : block.source;
  const prose = readProse(source.slice(0, 500));
  const [folder = ''] = codesIn(prose, FOLDER.exec(prose.text)?.[1] ?? '');
  const isFolder = /^\w[\w/-]*$/.test(folder) && !/\broot\b/i.test(prose.text.replace(/\bnot (?:\w+ ){0,3}root/, ''));
  return isFolder ? folder.replace(/\/$/, '') : null;
}
