// Text for Temporal's web UI, whose Markdown has rules of its own.

import { markdownText } from '../base/text/markdown.js';
import { oneLine } from '../base/text/plain.js';

const CODE_ESCAPE_OR_FLAG = /(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|(?:\\-|-)-+[\w-]*|\\(.)/g;

export function summaryOf(title: string, max = 120): string {
  return forWebUi(markdownText(oneLine(title, max)));
}

/** It would show the backslash before "@" and "=", and outside code it turns "--" into a dash. */
export function forWebUi(markdown: string): string {
  return markdown.replace(CODE_ESCAPE_OR_FLAG, (match, ticks?: string, sign?: string) => {
    if (ticks) return match;
    if (sign) return '@='.includes(sign) ? sign : match;
    return `\`${match.replace('\\', '')}\``;
  });
}
