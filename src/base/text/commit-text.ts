// Text of a model's, or of anyone's but the owner's, in a commit message or on GitHub.

/** Within commitlint's default, and wide enough that a short sentence stays on one line. */
const WIDTH = 100;
const CLOSING =
  /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?\s+)(?=(?:[\w.-]+\/[\w.-]+)?\\?#\u2060?\d|GH-\d|https?\\?:\/\/\S+\/(?:issues|pull)\/\d)/gi;
const MENTION = /(?<![\w`/.-])@(?=[a-z\d])/gi;
const TRAILER = /^(?=\s*(?:Improve-[\w-]+|[\w-]+-by):)/gim;

/** It mentions nobody, and closes no issue. */
export function withoutGitHubMarks(text: string): string {
  return withoutClosingWords(text).replace(MENTION, '@\u2060');
}

/** GitHub closes an issue only if its name comes right after the word. */
export function withoutClosingWords(text: string): string {
  return text.replace(CLOSING, '$1$2issue ');
}

/** For Markdown. Code mentions nobody, and has to stay as it is. */
export function withoutMentions(markdown: string): string {
  const parts = markdown.split(/(^ *```.*?^ *```|`[^`\n]+`)/ms);
  return parts.map((part, at) => (at % 2 ? part : part.replace(MENTION, '@\u2060'))).join('');
}

/** Also wrapped, and with no line that git or Improve would take for a trailer or a patch. */
export function asCommitText(text: string): string {
  return withoutGitHubMarks(text.trim())
    .split(/\r?\n/)
    .flatMap(wrapped)
    .join('\n')
    .replace(TRAILER, '> ')
    .replace(/^(?=---(?: |$)|diff --git )/gm, ' ');
}

function wrapped(line: string): string[] {
  const indent = ' '.repeat(Math.min(8, /^\s*(?:[-*] )?/.exec(line)?.[0].length ?? 0));
  const lines: string[] = [];
  let rest = line.trimEnd();
  while (rest.length > WIDTH) {
    const before = rest.lastIndexOf(' ', WIDTH);
    const at = before > indent.length ? before : rest.indexOf(' ', WIDTH);
    if (at < 0) break;
    lines.push(rest.slice(0, at).trimEnd());
    rest = indent + rest.slice(at).trimStart();
  }
  return [...lines, rest];
}
