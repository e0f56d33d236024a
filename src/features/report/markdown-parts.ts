// Markdown in which outside text stays text.
import { markdownText, oneLine } from '../../base/text/plain.js';

/** Markdown, or nothing. */
export type Block = string | false | null | undefined;

export function list(items: Block[]): string {
  return items.flatMap((item) => (item ? `- ${item}` : [])).join('\n');
}

export function table(head: string[], rows: string[][]): string {
  const lines = [head, head.map(() => '---'), ...rows.map((cells) => cells.map((cell) => text(cell)))];
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** On one line, and with no sign at its start that could open a list or a rule. */
export function text(value: string, max = 2000): string {
  return markdownText(oneLine(value, max)).replace(/^[-+=]|(?<=^\d+)[.)]/, '\\$&');
}

export function code(value: string): string {
  const line = oneLine(value, 1000);
  const [ticks, gap] = [backticksBeyond(line, 1), line.includes('`') ? ' ' : ''];
  return `${ticks}${gap}${line}${gap}${ticks}`;
}

export function fence(content: string, language: string): string {
  const ticks = backticksBeyond(content, 3);
  return `${ticks}${language}\n${content.replace(/\r\n|[\u2028\u2029]/g, '\n')}\n${ticks}`;
}

function backticksBeyond(content: string, least: number): string {
  return '`'.repeat((content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}
