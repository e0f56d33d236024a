import { plain } from '../../base/text/plain.js';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

/** Each paint also makes its text plain, so the only escapes on a terminal are ours. */
export type Style = Record<keyof typeof CODES, (text: string) => string>;

export function styleFor(stream: NodeJS.WriteStream): Style {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  const coloured = !NO_COLOR && (isTerminal(stream) || (!!FORCE_COLOR && FORCE_COLOR !== '0'));
  const paint = (code: number) => (text: string) =>
    coloured && text ? `\u001b[${code}m${plain(text)}\u001b[0m` : plain(text);
  return Object.fromEntries(Object.entries(CODES).map(([name, code]) => [name, paint(code)])) as Style;
}

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return !!stream.isTTY && process.env.TERM !== 'dumb';
}
