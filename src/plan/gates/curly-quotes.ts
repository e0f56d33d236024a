import { oneLine } from '../../base/text/plain.js';
import type { Gate, Problem } from '../types.js';
import { outsideQuotes } from './shell.js';

/** A word processor's quotes. The shell takes them for letters, so a search that must find nothing never would. */
const CURLY = /[“”‘’]/;

/** An inferred gate gets straight ones. A declared one is taken as written, so there they are an error. */
export function withStraightQuotes<T extends { gates: Gate[]; problems: Problem[] }>(criteria: T): T {
  const isCurly = ({ command }: Gate): boolean => CURLY.test(outsideQuotes(command));
  const straighten = (command: string): string =>
    command.replace(
      /'[^']*'|"(?:[^"\\]|\\.)*"|[“”‘’]/g,
      (match) => ({ '“': '"', '”': '"', '‘': "'", '’': "'" })[match] ?? match,
    );
  const errors = criteria.gates
    .filter((gate) => gate.declared && isCurly(gate))
    .map(
      ({ command, line }): Problem => ({
        severity: 'error',
        line,
        message: `The gate \`${oneLine(command)}\` has curly quotes, which the shell takes for letters. Use straight ones, or quote them.`,
      }),
    );
  return {
    ...criteria,
    gates: criteria.gates.map((gate) =>
      !gate.declared && isCurly(gate) ? { ...gate, command: straighten(gate.command) } : gate,
    ),
    problems: [...criteria.problems, ...errors],
  };
}
