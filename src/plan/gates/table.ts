import type { Document } from '../markdown/document.js';
import { codesIn, readProse, withoutAsides } from '../markdown/prose.js';
import { blocksOf } from '../sections.js';
import { type Criterion, collectCriteria } from './collect.js';
import { isCheck, isCommand, isInspection, lastCall } from './commands.js';
import { readCriterion } from './criterion.js';
import { whyNotRun } from './hazards.js';
import { excusesFailure } from './wording.js';

/** What a plan's "Commands you will need" says. */
export interface CommandsTable {
  setup: string[];
  /** The rows that typecheck, test, lint or build, and are expected to succeed. */
  checks: Check[];
  /** Every command that it names, and whether its row makes it conditional. */
  listed: { command: string; isConditional: boolean }[];
  /** Where it says that commands are run, if not at the root. */
  folder: string | null;
}

export interface Check {
  command: string;
  purpose: string;
  line: number;
}

const INSTALL = /^(?:install|set ?up|bootstrap|dep(?:s|endencies)\b|sync\b|restore\b|instala|安装)/i;
const NOT_A_CHECK = /\b(?:preflight|baseline|drift|inventory|census|regen\w*|generate\w*|bench\w*|audit|install)\b/i;
const KINDS = [
  /type-?\s?check|\btsc\b|\btypes\b|mypy|pyright/i,
  /\b(?:tests?|suite|pytest|specs?)\b/i,
  /lint|clippy|\bvet\b/i,
  /\bbuilds?\b/i,
  /\bformat|\bfmt\b/i,
];
const ALL_CHECKS = /\b(?:checks?|gates?|commands|verifications?)\b/i;
const PASSES = /\b(?:pass(?:es|ing)?|green|succeeds?|exits? 0|(?:is|are) clean)\b/i;
const CHECK_WORDS =
  /\b(?:all|the|both|and|of|in|from|above|below|listed|table|full|focused|clean|complete|whole|existing|unit|quality|production|two|three|four|five|six|still|is|are|stays?|remains?|type-?\s?checks?|tests?|suite|lint(?:er|ing)?|builds?|format(?:ting)?|checks?|gates?|commands?|verifications?|pass(?:es|ing)?|green|succeeds?|exits? 0)\b/gi;

export function readCommandsTable(document: Document): CommandsTable {
  const blocks = blocksOf(document, 'commands');
  const rows = collectCriteria(blocks).map(withPurpose);
  const commandsOf = ({ prose }: Criterion) =>
    codesIn(prose, withoutAsides(prose.text.split(' → ')[0] ?? '')).filter((code) => isCommand(code));
  const isInstall = ({ purpose, prose }: Criterion) =>
    INSTALL.test(purpose) && !/\b(?:not|never|no install|already)\b/i.test(prose.text.split(' → ')[0] ?? '');
  const sentences = blocks.flatMap((block) => (block.kind === 'paragraph' ? [block.source] : []));
  const folder = sentences.map(folderIn).find(Boolean) ?? null;
  const setup = rows
    .filter(isInstall)
    .flatMap((row) => commandsOf(row).slice(0, /\bor\b/.test(row.prose.text) ? 1 : undefined))
    .filter((command) => !whyNotRun(command) && !/\badd\b/.test(command));
  return {
    setup: setup.map((command) => (folder && !/^\(?cd /.test(command) ? `cd ${folder} && ${command}` : command)),
    checks: rows
      .filter((row) => !row.isConditional && !isInstall(row) && !NOT_A_CHECK.test(row.purpose))
      .flatMap(checksIn),
    listed: rows.flatMap((row) => commandsOf(row).map((command) => ({ command, isConditional: row.isConditional }))),
    folder,
  };
}

/** The checks that a statement such as "typecheck and tests pass" points at, and whether it says no more. */
export function checksMeantBy(statement: string, checks: Check[]): { meant: Check[]; saysNoMore: boolean } {
  if (!PASSES.test(statement) || excusesFailure(statement)) return { meant: [], saysNoMore: false };
  const kinds = KINDS.filter((kind) => kind.test(statement));
  const isOf =
    (kind: RegExp) =>
    ({ purpose, command }: Check) =>
      kind.test(purpose) || kind.test(command.replace(/\S*[/.]\S*/g, ''));
  const meant = ALL_CHECKS.test(statement.replace(/type[- ]checks?/gi, ''))
    ? checks
    : checks.filter((check) => kinds.some((kind) => isOf(kind)(check)));
  const isCovered = meant.length > 0 && kinds.every((kind) => meant.some(isOf(kind)));
  return { meant, saysNoMore: isCovered && !/[\p{L}\p{N}\uE000-\uF8FF]/u.test(statement.replace(CHECK_WORDS, '')) };
}

function checksIn({ prose, purpose, line }: Criterion): Check[] {
  return readCriterion(prose)
    .claims.filter(({ command, expect }) => {
      const call = lastCall(command);
      const isProjectCheck =
        call && (!isInspection(call) || call.args.includes('--check')) && !/^(?:test|\[)$/.test(call.program);
      return (
        isProjectCheck &&
        (expect.kind === 'succeeds' || expect.kind === 'prints') &&
        (isCheck(command) || KINDS.some((kind) => kind.test(purpose)))
      );
    })
    .map(({ command }) => ({ command, purpose, line }));
}

/** A list has the purpose before a colon: "Install: `npm ci`". */
function withPurpose(row: Criterion): Criterion {
  return { ...row, purpose: row.purpose || (/^([\w /+-]{1,40}):/.exec(row.prose.text)?.[1] ?? '') };
}

function folderIn(source: string): string | undefined {
  const prose = readProse(source);
  const mark =
    /(?:^run|\b(?:all|commands|everything)\b[^.]{0,30}?|working directory:?) ?(?:from|in|inside|is)? (?:the )?([\uE000-\uF8FF])/i.exec(
      prose.text.slice(0, 500),
    );
  const [folder] = /\b(?:from|in|inside|directory)\b/i.test(mark?.[0] ?? '') ? codesIn(prose, mark?.[1] ?? '') : [];
  return folder && /^\w[\w./-]*$/.test(folder) && !/\.\w+$/.test(folder) && !/\broot\b/i.test(prose.text)
    ? folder.replace(/\/$/, '')
    : undefined;
}
