// Names and values in .env, INI, JSON, YAML, TOML, XML and source files. A parser would give one dialect's reading,
// and none for a file with a fault. A secret must be known as it is written too, also in a comment.

export interface Assignment {
  name: string;
  /** As it is written, without its quotes. */
  value: string;
  /** "bare" has no quotes. "item" is one of a list, and "text" is YAML's block of lines. */
  form: 'quoted' | 'bare' | 'item' | 'text';
}

const NAME = /(?<![\w.-])([A-Za-z_][\w.-]{0,100})(?:["']?\]?[ \t]{0,80}(?:=>|[:=])|(?<=<[\w.-]+)>)[ \t]{0,80}/g;
const QUOTED = /^(?:"""(.*?)"""|'''(.*?)'''|"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'|`([^`]*)`)/s;
const STARTS_A_LINE = /^\s*(?:export\s+|set\s+|-\s+)?["']?$/;
const MAX_ASSIGNMENTS = 1000;
const MAX_VALUE_CHARACTERS = 16_384;
const MAX_INDENT = 200;

/** Those with a wanted name, also where one stands inside another's value. Lines must end in LF. */
export function assignmentsIn(text: string, isWanted: (name: string) => boolean): Assignment[] {
  const wanted = [...text.matchAll(NAME)].filter(([, name = '']) => isWanted(name));
  return wanted.slice(0, MAX_ASSIGNMENTS).flatMap((match) => {
    const [written, name = ''] = match;
    const before = text.slice(Math.max(0, match.index - MAX_INDENT), match.index);
    const lead = before.slice(before.lastIndexOf('\n') + 1);
    // In a comment, a colon is prose.
    if (/^\s*(#|;|\/\/ )/.test(lead) && !written.includes('=')) return [];
    const start = match.index + written.length;
    return valuesAt(text.slice(start, start + MAX_VALUE_CHARACTERS), lead).map((found) => ({ name, ...found }));
  });
}

/** The name that a line assigns to. */
export function nameOn(line: string): string | undefined {
  return line.matchAll(NAME).next().value?.[1];
}

/** `lead` is what stands before the name on its line. */
function valuesAt(rest: string, lead: string): Omit<Assignment, 'name'>[] {
  const quoted = QUOTED.exec(rest)?.slice(1).join('');
  if (quoted !== undefined) return [{ value: quoted, form: 'quoted' }];
  if (rest.startsWith('[')) {
    const items = rest.slice(0, rest.indexOf(']') + 1).match(/[^\s"',[\]]+/g) ?? [];
    if (items.length > 1 || /^\[\s*["']/.test(rest)) return items.map((value) => ({ value, form: 'item' }));
  }
  // Inside a connection string, a query or a tag.
  if (!STARTS_A_LINE.test(lead)) return [{ value: rest.replace(/[\s;&"',<}].*/s, ''), form: 'bare' }];

  const [line = '', ...below] = rest.split('\n');
  // A comment or another variable may follow, and a quote may never be closed.
  const value = line.replace(/(^|\s)#.*|\s[A-Z_]+=.*|^["']/g, '').trim();
  if (!/^([|>][+-]?\d?)?$/.test(value)) return [{ value, form: 'bare' }];

  const end = below.findIndex((next) => next.trim() && next.search(/\S/) <= lead.length);
  const block = below.slice(0, end === -1 ? undefined : end).map((next) => next.trim());
  if (value) return [{ value: block.join('\n').trim(), form: 'text' }];
  return block.map((item) => ({ value: item.replace(/^- +|["']/g, ''), form: 'item' }));
}
