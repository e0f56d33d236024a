// Gates that are stated as data, in a plan's block or in the settings. Nothing about them is guessed.

import { posix } from 'node:path';
import * as z from 'zod';
import { fence } from '../../base/text/markdown.js';
import { blockObject, readJsonBlock } from '../json-block.js';
import type { Code } from '../markdown/blocks.js';
import type { Document } from '../markdown/document.js';
import type { Expectation, Gate, Problem } from '../types.js';

export const GATES_FENCE = 'json improve-gates';
export const MAX_GATES = 200;

const EXPECT =
  'must be "succeeds", "fails", "nothing", or one of {"exit": N}, {"prints": TEXT}, {"lines": RANGE} and {"count": RANGE}';
const AMOUNT = 'must be a whole number from 0';
const amount = z.int(AMOUNT).min(0, AMOUNT).optional();
const range = blockObject({ min: amount, max: amount }).refine(
  ({ min = 0, max }) => (max === undefined ? min > 0 : min <= max),
  'needs a "min" above 0 or a "max", and no "min" above its "max"',
);
const text = (message: string) =>
  z
    .string(message)
    .max(8192, 'is over 8,192 characters')
    .refine((value) => !!value.trim() && !value.includes('\0'), message);

export const declaredGate = blockObject({
  run: text('must be a command'),
  cwd: z
    .string('must be a folder')
    .regex(/^(?![/~])(?!(.*\/)?\.\.(\/|$))[^\0\n]+$/, 'must be a folder inside the repository')
    .optional(),
  expect: z
    .union(
      [
        z.enum(['succeeds', 'fails', 'nothing']),
        blockObject({ exit: z.int(EXPECT).min(0, EXPECT).max(255, EXPECT) }),
        blockObject({ prints: text(EXPECT) }),
        blockObject({ lines: range }),
        blockObject({ count: range }),
      ],
      EXPECT,
    )
    .optional(),
});

export type DeclaredGate = z.infer<typeof declaredGate>;

const gatesSchema = z.array(declaredGate, 'must be a list of gates').max(MAX_GATES, `has over ${MAX_GATES} gates`);

/** The plan's block of gates, or null if it has none. */
export function readDeclaredGates(document: Document): { gates: Gate[]; problems: Problem[] } | null {
  const [block, second] = document.blocks.filter(
    (found): found is Code => found.kind === 'code' && /\bimprove-gates\b/i.test(found.info ?? ''),
  );
  if (!block) return null;
  if (second) {
    const message = `A second gates block follows that of line ${block.line}. Keep one.`;
    return { gates: [], problems: [{ severity: 'error', line: second.line, message }] };
  }
  const read = readJsonBlock(block, 'gates', gatesSchema, 64);
  if ('problem' in read) return { gates: [], problems: [read.problem] };
  return { gates: read.value.map((gate, index) => gateFrom(gate, read.lineOf([index]))), problems: [] };
}

export function gateFrom(given: DeclaredGate | string, line: number | null = null): Gate {
  const { run, cwd = '.', expect } = typeof given === 'string' ? ({ run: given } as DeclaredGate) : given;
  const folder = posix.normalize(cwd).replace(/\/$/, '');
  return {
    command: run.trim(),
    ...(folder !== '.' && { cwd: folder }),
    expect: expectationFrom(expect),
    line,
    declared: true,
  };
}

/** A block that reads back as these gates. */
export function gatesBlock(gates: Gate[]): string {
  const rows = gates.map(({ command, cwd, expect }) => {
    const stated: DeclaredGate = { run: command, cwd, expect: statedForm(expect) };
    // Markdown, a terminal and a word processor each change some characters that are not plain.
    const escaped = (sign: string): string => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return `\n  ${JSON.stringify(stated).replace(/[\p{Cc}\p{Cf}\u00a0\u2028\u2029]/gu, (sign) => sign.split('').map(escaped).join(''))}`;
  });
  return fence(`[${rows.join(',')}\n]`, GATES_FENCE);
}

function expectationFrom(stated: DeclaredGate['expect'] = 'succeeds'): Expectation {
  if (typeof stated === 'string') return stated === 'fails' ? { kind: stated, code: null } : { kind: stated };
  if ('exit' in stated) return stated.exit === 0 ? { kind: 'succeeds' } : { kind: 'fails', code: stated.exit };
  if ('prints' in stated) return { kind: 'prints', text: stated.prints };
  const { min = 0, max = null } = 'lines' in stated ? stated.lines : stated.count;
  return { kind: 'lines' in stated ? 'lines' : 'count', min, max };
}

function statedForm(expect: Expectation): DeclaredGate['expect'] {
  if (expect.kind === 'succeeds') return undefined;
  if (expect.kind === 'nothing') return 'nothing';
  if (expect.kind === 'fails') return expect.code === null ? 'fails' : { exit: expect.code };
  if (expect.kind === 'prints') return { prints: expect.text };
  const bounds = { min: expect.min || undefined, max: expect.max ?? undefined };
  return expect.kind === 'lines' ? { lines: bounds } : { count: bounds };
}
