import type { Problem } from '../types.js';

const MAX_NESTING = 32;
const MAX_LINES = 50_000;
const MAX_LINE_LENGTH = 100_000;
const CONTAINER = /[ \t]*(?:>|(?:[-*+]|\d{1,9}[.)])[ \t])/y;

/** Why this text is not worth parsing: shapes that no person writes, and that cost a parser the most. */
export function exceededLimit(text: string): Problem | null {
  const lines = text.split('\n');
  if (lines.length > MAX_LINES) {
    return refuse(null, `The file has ${lines.length} lines, and the limit is ${MAX_LINES}. Split it.`);
  }
  for (const [at, line] of lines.entries()) {
    if (line.length > MAX_LINE_LENGTH) {
      return refuse(at + 1, `The line is over ${MAX_LINE_LENGTH} characters long. Move such data to its own file.`);
    }
    if (containersOpenedBy(line) > MAX_NESTING) return tooDeep(at + 1);
  }
  return null;
}

/** Nesting by indentation shows only after parsing, since indentation may as well be code. */
export function exceededNesting(blocks: { line: number; nesting: number }[]): Problem | null {
  const block = blocks.find(({ nesting }) => nesting > MAX_NESTING);
  return block ? tooDeep(block.line) : null;
}

function containersOpenedBy(line: string): number {
  // A ruler such as "- - - -" opens nothing.
  if (/^[-* ]{0,200}$/.test(line)) return 0;
  let count = 0;
  for (CONTAINER.lastIndex = 0; count <= MAX_NESTING && CONTAINER.test(line); ) count++;
  return count;
}

function tooDeep(line: number): Problem {
  return refuse(line, `Lists or quotes are nested more than ${MAX_NESTING} deep. Flatten them.`);
}

function refuse(line: number | null, message: string): Problem {
  return { severity: 'error', line, message };
}
