// A status cell: a status, perhaps with Improve's reason for it, and perhaps a person's note or link.

const STATUS_WORDS: [IndexStatus, RegExp][] = [
  ['TODO', /^(?:to[ -]?do|planned|not started)\b/i],
  ['IN PROGRESS', /^(?:in[ _-]progress|wip)\b/i],
  ['IMPLEMENTED', /^implemented\b/i],
  ['DONE', /^(?:done|landed|merged|shipped|completed?)\b/i],
  ['BLOCKED', /^blocked\b/i],
  ['REJECTED', /^(?:rejected|superseded|dropped|abandoned|cancell?ed|obsolete|won'?t (?:do|fix))\b/i],
];

export type IndexStatus = 'TODO' | 'IN PROGRESS' | 'IMPLEMENTED' | 'DONE' | 'BLOCKED' | 'REJECTED' | 'UNKNOWN';

/** Every reason that a release has written behind a status. */
const OWN_REASONS = [
  'ACCEPTANCE PENDING',
  'failed gate|forbidden edit|path out of scope|review finding|no change|round cap',
  'environment preflight (?:failed|mutated candidate)',
  'executor (?:timeout|failed|report invalid|stopped)',
  'review inconclusive|token budget exhausted|rejected',
  'plan rejected|plan review|perhaps fixed elsewhere|reverted',
];
const OWN_REASON = new RegExp(`^ \\((?:${OWN_REASONS.join('|')})\\)`);

interface CellParts {
  before: string;
  /** The status, with Improve's reason if it has one. */
  own: string;
  after: string;
}

export function statusOf(cell: string): IndexStatus {
  return STATUS_WORDS.find(([, word]) => word.test(cell.replace(/^\P{L}+/u, '')))?.[0] ?? 'UNKNOWN';
}

/** The part of a cell that Improve may have written. */
export function ownPartOf(cell: string): string {
  return partsOf(cell)?.own ?? cell;
}

export function hasNote(cell: string): boolean {
  const { before = '', after = cell } = partsOf(cell) ?? {};
  return /[\p{L}\p{N}]/u.test(before + after);
}

/** Whether the cell says, in words that are not Improve's, that the plan is not to go on. */
export function isOwnersStop(cell: string): boolean {
  const status = statusOf(cell);
  if (status === 'UNKNOWN') return hasNote(cell);
  return status === 'REJECTED' || (status === 'BLOCKED' && !ownPartOf(cell).endsWith(')'));
}

/** Where in a cell's Markdown a new status goes, so that a note or a link stays. `cell` is its text. Null if it has no such place. */
export function placeOfStatus(source: string, cell: string): { start: number; end: number } | null {
  if (!hasNote(cell) && !/\][([]|<a\b/i.test(source)) return { start: 0, end: source.length };
  const own = partsOf(cell)?.own;
  const start = own ? source.indexOf(own) : -1;
  return own && start >= 0 ? { start, end: start + own.length } : null;
}

function partsOf(cell: string): CellParts | null {
  const [before = ''] = /^\P{L}*/u.exec(cell) ?? [];
  const rest = cell.slice(before.length);
  const [word] = STATUS_WORDS.flatMap(([, pattern]) => pattern.exec(rest)?.[0] ?? []);
  if (!word) return null;
  const own = word + (OWN_REASON.exec(rest.slice(word.length))?.[0] ?? '');
  return { before, own, after: rest.slice(own.length) };
}
