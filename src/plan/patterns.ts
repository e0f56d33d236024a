import { barePath } from './paths.js';

/** A scope pattern made ready for matching. Brackets and parentheses are plain characters, as in route folders. */
export interface Pattern {
  /** With braces expanded and no trailing slash. */
  text: string;
  /** What every match begins with: the text before its first wildcard. */
  prefix: string;
  isGlob: boolean;
}

const MAX_EXPANSIONS = 256;
/** `db/NN_add.sql`, `00XX-name.md` and `YYYYMMDD_name` leave the number to whoever does the work. */
const NUMBER_TO_COME =
  /(?<![A-Za-z])(?:N{2,}|X{2,}|(?<=\d)[NX]|YYYY[-_]?MM[-_]?DD(?:[-_]?HH(?:MM|mm)(?:SS|ss)?)?)(?![A-Za-z])/g;
/** A wildcard for one digit. No path has this character. */
const DIGIT = '\0';

export function compilePatterns(written: string[]): Pattern[] {
  const expanded = written.flatMap((pattern) => expandBraces(barePath(pattern)));
  // A file may really be called NN_model.py.
  return expanded
    .flatMap((pattern) => [...new Set([pattern, pattern.replace(NUMBER_TO_COME, `${DIGIT}*`)])])
    .map(compile);
}

/** Whether the pattern names this path or a folder that holds it. */
export function matches({ text, prefix, isGlob }: Pattern, path: string): boolean {
  if (!path.startsWith(prefix)) return false;
  if (!isGlob) return path.length === text.length || path[text.length] === '/';
  const names = path.split('/');
  let reached = [0];
  for (const part of text.split('/')) {
    const [first] = reached;
    if (first === undefined) return false;
    reached =
      part === '**'
        ? Array.from({ length: names.length - first + 1 }, (_, at) => first + at)
        : reached.filter((at) => at < names.length && matchesName(part, names[at] ?? '')).map((at) => at + 1);
  }
  return reached.length > 0;
}

/** Whether some path could match both. Two globs are taken to meet unless their beginnings or endings differ. */
export function mayMeet(a: Pattern, b: Pattern): boolean {
  if (!a.prefix.startsWith(b.prefix) && !b.prefix.startsWith(a.prefix)) return false;
  if (a.isGlob && b.isGlob) {
    const [one = '', other = ''] = [a, b].map(({ text }) => text.slice(text.lastIndexOf('*') + 1));
    return one.endsWith(other) || other.endsWith(one);
  }
  const [plain, other] = a.isGlob ? [b, a] : [a, b];
  if (matches(other, plain.text) || matches(plain, other.prefix)) return true;
  return other.text.includes('**') && !/\.\w+$/.test(plain.text);
}

function compile(expanded: string): Pattern {
  const glob = expanded
    .replace(/<[^<>]*>/g, '*')
    .replace(/\/(?:\.\.\.|…)(?=\/|$)/g, '/**')
    .replace(/\/$/, '');
  // `*_test.go` means such files anywhere.
  const text = glob.includes('*') && !expanded.includes('/') ? `**/${glob}` : glob;
  const wildcard = text.replaceAll(DIGIT, '?').search(/[*?]/);
  return { text, prefix: wildcard < 0 ? text : text.slice(0, wildcard), isGlob: wildcard >= 0 };
}

function expandBraces(pattern: string): string[] {
  const done = new Set<string>();
  const pending = [pattern];
  for (
    let next = pending.pop();
    next !== undefined && done.size + pending.length < MAX_EXPANSIONS;
    next = pending.pop()
  ) {
    const group = /\{([^{}]*,[^{}]*)\}/.exec(next);
    if (!group) done.add(next);
    else {
      const [before, after] = [next.slice(0, group.index), next.slice(group.index + group[0].length)];
      // A choice may carry a note: `{a.ts (new), b.ts}`.
      const choices = group[1]?.replace(/(?<=\w) \([^()]*\)(?=,|$)/g, '').split(',');
      for (const choice of new Set(choices)) pending.push(before + choice.trim() + after);
      if (pending.length > MAX_EXPANSIONS || next.split('{').length > 12) break;
    }
  }
  return [...done];
}

/** Wildcards within one name, matched by returning to the last star only, so that no pattern takes exponential time. */
function matchesName(glob: string, name: string): boolean {
  let [at, position, star, resume] = [0, 0, -1, 0];
  while (position < name.length) {
    if (glob[at] === '*') [star, resume] = [at++, position];
    else if (
      glob[at] === '?' ||
      glob[at] === name[position] ||
      (glob[at] === DIGIT && /\d/.test(name.charAt(position)))
    )
      [at, position] = [at + 1, position + 1];
    else if (star < 0) return false;
    else [at, position] = [star + 1, ++resume];
  }
  return /^\**$/.test(glob.slice(at));
}
