import { posix } from 'node:path';
import { shellWord } from '../../base/text/plain.js';
import type { Gate } from '../types.js';
import { isLook } from './commands.js';
import { type Call, parseShell, substitutedCalls } from './shell.js';

/** The gate as one would type it at the root. */
export function commandLineOf({ command, cwd }: Gate): string {
  if (!cwd) return command;
  const isOneChain = parseShell(command)?.every(({ after }) => after === '' || after === '&&' || after === '|');
  return `cd ${shellWord(cwd.replace(/^-/, './-'))} && ${isOneChain ? command : `(${command}\n)`}`;
}

/** Two gates with one key check the same thing. */
export function gateKey(gate: Gate): string {
  return JSON.stringify([commandLineOf(gate), gate.expect]);
}

/** Whether it only reads files. Such a gate builds nothing for a later one, runs no test and cannot be flaky. */
export function onlyLooks(command: string): boolean {
  return !!parseShell(command)?.concat(substitutedCalls(command)).every(isLook);
}

/** Each call with the folder that the `cd`s before it lead to, or "" for the root. */
export function callsByFolder(gate: Gate): (Call & { folder: string })[] {
  let folder = '.';
  return (parseShell(commandLineOf(gate)) ?? []).map((call) => {
    const placed = { ...call, folder: folder === '.' ? '' : folder };
    if (call.program === 'cd') folder = posix.join(folder, call.args.at(-1) ?? '.').replace(/\/$/, '');
    return placed;
  });
}
