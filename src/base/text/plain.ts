// C0 and C1 controls other than tab and newline, and the marks that reorder a line on screen.
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const CONTROLS = /\r(?!\n)|[\u0000-\u0008\u000b\u000c\u000e-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Text that a terminal can only show, never obey. */
export function plain(text: string): string {
  return text.replace(CONTROLS, '\ufffd');
}

/** Spaces inside a code span stay as they are, since there they matter. */
export function oneLine(text: string, max = 200): string {
  const line = text
    .slice(0, max * 20)
    .replace(/(`[^`\n]*`)|\s+/g, (_, span?: string) => span?.replace(/\s/g, ' ') ?? ' ');
  return head(plain(line).trim(), max);
}

export function head(text: string, max: number): string {
  return text.length > max ? `${text.slice(0, max - 1)}…` : text;
}

export function tail(text: string, max: number): string {
  return text.length > max ? `…${text.slice(1 - max)}` : text;
}

/** "a, b, c and 4 more" */
export function listOf(items: readonly string[], max = 10): string {
  const shown = items.slice(0, max).join(', ');
  return items.length > max ? `${shown} and ${items.length - max} more` : shown;
}

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : singleQuoted(text);
}

export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export function slug(text: string, max = 40): string {
  const letters = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return letters
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, max)
    .replace(/^-|-$/g, '');
}

/** With each run of white space as one space. */
export function squeeze(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** The same for two texts that differ only in case, spacing, quotation marks, Markdown's marks or a full stop. */
export function plainWords(text: string): string {
  return squeeze(text.toLowerCase().replace(/[`"'‘’“”\\]|\*\*(?=\w)|(?<=\w)\*\*|^\s*(?:#+|[-*+]) /gm, '')).replace(
    /[.:]$/,
    '',
  );
}
