import type { Expectation, Gate, GateOutput, Range } from '../types.js';
import { isSearch, lastCall } from './commands.js';
import { type Call, parseShell } from './shell.js';

export interface Judgement {
  passed: boolean;
  detail: string;
}

/** Whether a gate's command did what the plan expects, and in a sentence what it did. */
export function judgeGate(gate: Gate, output: GateOutput): Judgement {
  const { passed, detail } = observe(gate, output);
  return { passed, detail: passed ? detail : `${detail}; expected: ${describeExpectation(gate.expect)}` };
}

/** Words that follow the command in a sentence: "exits 0". */
export function describeExpectation(expect: Expectation): string {
  switch (expect.kind) {
    case 'succeeds':
      return 'exits 0';
    case 'fails':
      return `exits ${expect.code ?? 'non-zero'}`;
    case 'nothing':
      return 'prints nothing';
    case 'prints':
      return `prints ${JSON.stringify(expect.text)}`;
    case 'lines':
      return `prints ${describeRange(expect)} ${(expect.max ?? expect.min) === 1 ? 'line' : 'lines'}`;
    case 'count':
      return `prints a count of ${describeRange(expect)}`;
  }
}

function observe({ command, expect }: Gate, output: GateOutput): Judgement {
  const { exitCode, stdout, stderr } = output;
  if (exitCode === null) return { passed: false, detail: 'was killed or ran out of time' };
  const exited = `exited ${exitCode}`;
  const last = lastCall(command);
  if (expect.kind === 'succeeds' && !last?.negated) return { passed: exitCode === 0, detail: exited };
  if (expect.kind === 'fails') {
    // A command that could not start, or a search that broke, has not shown what the plan is after.
    if (/^bash: line 1: cd: /m.test(stderr)) return { passed: false, detail: 'could not enter its folder' };
    const broke = exitCode >= 126 || (last !== undefined && isSearch(last) && exitCode > 1);
    return { passed: expect.code === null ? exitCode !== 0 && !broke : exitCode === expect.code, detail: exited };
  }
  if (
    expect.kind === 'nothing' &&
    last?.program === 'find' &&
    !stdout.trim() &&
    /^find: .*No such file.*\n?$/.test(stderr)
  ) {
    return { passed: true, detail: 'found nothing, as the folder is gone' };
  }
  const error = hiddenError(command, stderr);
  if (error) return { passed: false, detail: `reported an error (${error})` };
  if (expect.kind === 'succeeds') return { passed: exitCode === 0, detail: exited };
  const foundNothing = exitCode === noMatchCodeOf(last);
  if (exitCode !== 0 && !foundNothing) return { passed: false, detail: exited };
  return compareOutput(expect, output, foundNothing);
}

type OutputExpectation = Exclude<Expectation, { kind: 'succeeds' | 'fails' }>;

function compareOutput(expect: OutputExpectation, output: GateOutput, foundNothing: boolean): Judgement {
  const { stdout, stderr } = output;
  if (expect.kind === 'prints') {
    const passed = new RegExp(wholeTextPattern(expect.text)).test(`${stdout}\n${stderr}`);
    return { passed, detail: passed ? 'printed the expected text' : 'did not print the expected text' };
  }
  if (expect.kind === 'count') {
    // Ripgrep prints no count for a file without matches.
    const count = foundNothing && !stdout.trim() ? 0 : countIn(output);
    if (count === null) return { passed: false, detail: 'printed no count' };
    return { passed: within(count, expect), detail: `printed ${count}` };
  }
  const lines = stdout.trim() || output.truncated ? output.stdoutLines + Number(!stdout.endsWith('\n')) : 0;
  const detail = lines === 0 ? 'printed nothing' : `printed ${lines} ${lines === 1 ? 'line' : 'lines'}`;
  return { passed: expect.kind === 'nothing' ? lines === 0 : within(lines, expect), detail };
}

/** A pipe or a `!` hides a program's exit code, but not its complaint: `grep x nowhere | wc -l` prints 0. */
function hiddenError(command: string, stderr: string): string | undefined {
  const programs = new Set(['bash', 'fatal', ...(parseShell(command) ?? []).map(({ program }) => program), 'grep']);
  const isComplaint = (line: string) =>
    programs.has(/^(?:\S*\/)?([\w.-]+): /.exec(line.slice(0, 200))?.[1] ?? '') && !/warning|binary file/i.test(line);
  return stderr.split('\n').find(isComplaint);
}

/** The exit code with which a call says that its search found nothing, if it is a search. */
function noMatchCodeOf(call: Call | undefined): number | null {
  if (!call) return null;
  const runsSearch = call.args.some((arg) => /^(?:e?grep|rg)$/.test(arg));
  if (call.program === 'xargs' && runsSearch) return 123;
  const findsIgnored = call.program === 'git' && call.args[0] === 'check-ignore';
  return isSearch(call) || findsIgnored || (call.program === 'find' && runsSearch) ? 1 : null;
}

/** The sum of lines such as "3", "src/a.js:3" and "  3 src/a.js". */
function countIn({ stdout, truncated }: GateOutput): number | null {
  const lines = stdout.split('\n').filter((line) => line.trim());
  const counts = lines.map((line) => /:(\d+)$/.exec(line)?.[1] ?? /^\s*(\d+)(?:\s|$)/.exec(line)?.[1]);
  if (truncated || counts.length === 0 || counts.includes(undefined)) return null;
  return counts.reduce((sum, count) => sum + Number(count), 0);
}

/** "OK" is not in "BROKEN". */
export function wholeTextPattern(text: string): string {
  const escaped = text.replace(/[^\w\s]/g, '\\$&').replace(/\s+/g, '\\s+');
  return `${/^\w/.test(text) ? '\\b' : ''}${escaped}${/\w$/.test(text) ? '\\b' : ''}`;
}

function within(value: number, { min, max }: Range): boolean {
  return value >= min && (max === null || value <= max);
}

function describeRange({ min, max }: Range): string {
  if (max === null) return `at least ${min}`;
  if (min === max) return `exactly ${min}`;
  return min === 0 ? `at most ${max}` : `${min} to ${max}`;
}
