import type { Gate } from '../types.js';
import { parseShell } from './shell.js';

const BUILTINS = new Set(
  `. : [ [[ alias break builtin case cd command continue declare done echo elif esac eval exec exit export false fi for
  function hash kill let local popd printf pushd pwd read readonly return select set shift shopt source test trap true
  type ulimit umask unset wait`.split(/\s+/),
);
/** After one of these, the same name may mean another program, or never be reached. */
const CHANGES_LOOKUP = /^(?:\.|source|eval|export|alias|function|case|nvm|conda|command|type|which|hash)$/;

/** The programs that must be on PATH for the command to start. Whatever is uncertain is left out. */
export function programsOf(command: string): string[] {
  const calls = parseShell(command) ?? [];
  if (calls.some(({ after }) => after === '||') || /<<|\(\) *\{|\b(?:if|while|until) /.test(command)) return [];
  const programs = new Set<string>();
  for (const { program, args, assignments } of calls) {
    if (CHANGES_LOOKUP.test(program) || assignments.some((word) => word.startsWith('PATH='))) break;
    if (/^\w[\w.+-]*$/.test(program) && !BUILTINS.has(program)) programs.add(program);
    if (args.includes('install')) break;
  }
  return [...programs];
}

export function programsFor(gates: Gate[]): string[] {
  return [...new Set(['bash', ...gates.flatMap(({ command }) => programsOf(command))])];
}
