// Writing Markdown in which outside text stays text, and never becomes structure.

import { oneLine, plain } from './plain.js';

/** Markdown, or nothing. */
export type Block = string | false | null | undefined;

const CODE_OR_MARK = /(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|[\\`*<[~|]|(?<!\w)_|_(?!\w)/g;

/** Text that Markdown shows as it is. */
export function markdownText(text: string): string {
  return plain(text).replace(/[\\`*_[\]<>|~&#!$@]|(?<=\w):(?=\/\/)|(?<=www)\./g, '\\$&');
}

/** On one line, and with no sign at its start that could open a list or a rule. */
export function text(value: string, max = 2000): string {
  // GitHub finds mentions and "fixes #12" in the rendered text, where a backslash is gone. A word joiner is not.
  return markdownText(oneLine(value, max))
    .replace(/@(?=\w)|(?:#|\bGH-)(?=\d)/gi, '$&\u2060')
    .replace(/^[-+=]|(?<=^\d+)[.)]/, '\\$&');
}

/** Like `text`, but what stands between backticks is shown as code. */
export function textWithCode(value: string, max = 2000): string {
  const parts = oneLine(value, max).split(/(?<!`)`([^`]*[^`\s][^`]*)`(?!`)/);
  return parts
    .map((part, at) => (at % 2 ? code(part) : part.replace(/\S(?:.*\S)?/, (words) => text(words, max))))
    .join('');
}

/** A writer's paragraphs and lists, with no other markup than code spans. */
export function paragraphs(value: string): string[] {
  const blocks = value.split(/\n\s*\n/).filter((block) => block.trim());
  return blocks.flatMap((block) => {
    const [opening = '', ...items] = `\n${block}`.split(/\n\s*[-*] /);
    return [textWithCode(opening, value.length), list(items.map((item) => textWithCode(item, value.length)))].filter(
      Boolean,
    );
  });
}

/** One line of prose. Its code spans stay, and no other markup works. */
export function prose(text: string): string {
  return oneLine(text, text.length)
    .replace(CODE_OR_MARK, (match, ticks) => (ticks ? match : `\\${match}`))
    .replace(/^[#>+=-]|(?<= )#(?=#*$)/g, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2');
}

export function list(items: Block[]): string {
  return items.flatMap((item) => (item ? `- ${item}` : [])).join('\n');
}

export function table(head: string[], rows: string[][]): string {
  const lines = [head, head.map(() => '---'), ...rows.map((cells) => cells.map((cell) => text(cell)))];
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** A code span. Spaces stay as they are, since in a command they matter. */
export function code(value: string): string {
  const line = plain(value.replace(/[\r\n\u2028\u2029]+/g, ' ')).trim();
  const [ticks, gap] = [backticksBeyond(line, 1), line.includes('`') ? ' ' : ''];
  return `${ticks}${gap}${line}${gap}${ticks}`;
}

export function fence(content: string, language = ''): string {
  const ticks = backticksBeyond(content, 3);
  return `${ticks}${language}\n${content.replace(/\r\n|[\u2028\u2029]/g, '\n').trimEnd()}\n${ticks}`;
}

function backticksBeyond(content: string, least: number): string {
  return '`'.repeat((content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
