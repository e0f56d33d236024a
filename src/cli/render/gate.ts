import { excerpt } from '../../base/text/excerpt.js';
import { oneLine } from '../../base/text/plain.js';
import { noteOnGate } from '../../model/status/assurance.js';
import type { GateResult } from '../../model/status/run.js';
import { indent } from './format.js';
import type { Style } from './style.js';

const OUTPUT_LINES = 10;

export function gateLines(gate: GateResult, style: Style): string {
  const { command, passed, detail, output, flaky } = gate;
  const line = `${mark(passed, style)} ${oneLine(command)}`;
  const note = noteOnGate(gate);
  if (passed) return `${line}  ${(flaky ? style.yellow : style.dim)(oneLine(note ? `${detail} (${note})` : detail))}`;
  return `${line}: ${oneLine(detail)}\n${style.dim(indent(excerpt(output, 1500, OUTPUT_LINES)))}`.trimEnd();
}

export function mark(passed: boolean, style: Style): string {
  return passed ? style.green('✓') : style.red('✗');
}
