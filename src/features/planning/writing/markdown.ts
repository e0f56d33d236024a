// A model's words go into a file that is read for commands and scope. These keep them from becoming structure.
import { squeeze } from '../evidence.js';

const CODE_OR_MARK = /(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|[\\`*<[~|]|(?<!\w)_|_(?!\w)/g;

/** One line of prose. Its code spans stay, and no other markup works. */
export function prose(text: string): string {
  return squeeze(text)
    .replace(CODE_OR_MARK, (match, ticks) => (ticks ? match : `\\${match}`))
    .replace(/^[#>+=-]/, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2');
}

export function paragraphs(text: string): string {
  return text
    .split(/\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) )/)
    .map((part) => (/^\s*[-*] /.test(part) ? `- ${prose(part.replace(/^\s*[-*] /, ''))}` : prose(part)))
    .filter(Boolean)
    .join('\n\n');
}

export function code(text: string): string {
  const line = text.replace(/[\r\n]+/g, ' ').trim();
  const ticks = '`'.repeat(longestRun(line) + 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export function fence(text: string, info = ''): string {
  const ticks = '`'.repeat(Math.max(3, longestRun(text) + 1));
  return `${ticks}${info}\n${text.replace(/\s+$/, '')}\n${ticks}`;
}

export function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

function longestRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
