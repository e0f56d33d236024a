/** One program with its arguments, within a command line. */
export interface Call {
  /** Unquoted, and past any `!`, variable assignments and wrappers such as `env`. */
  program: string;
  args: string[];
  /** The variables set for it, as NAME=value. */
  assignments: string[];
  /** The operator before it: "" at the start, or "|", "&&", "||", ";", "&", "(", ")". */
  after: string;
  negated: boolean;
}

const TOKEN =
  /\s+|\d?>&[\d-]|&>>?|\d?>>?|<<?<?|&&|\|\||[|;&()]|(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\$\((?:[^()]|\([^()]*\))*\)|[^\s'"\\|;&()<>])+/sy;
const OPERATOR = /^(?:&&|\|\||[|;&()])$/;
const REDIRECTION = /^(?:&|\d)?[<>]+$/;
const PREFIX = /^(?:!|\{|\}|env|time|then|do|else|if|while|until)$/;

/** Enough of bash's grammar to tell which programs a line starts. Null if its quotes or parentheses do not close. */
export function parseShell(command: string): Call[] | null {
  const tokens = tokenize(command);
  if (!tokens) return null;
  const calls: Call[] = [];
  let words: string[] = [];
  let after = '';
  for (const [at, token] of [...tokens, ';'].entries()) {
    if (OPERATOR.test(token)) {
      if (words.length > 0) calls.push(callOf(words, after));
      if (words.length > 0 || token !== '(') after = token;
      words = [];
    } else if (!/^(?:&|\d)?[<>]/.test(token) && !REDIRECTION.test(tokens[at - 1] ?? '')) {
      words.push(token);
    }
  }
  return calls;
}

/** The line with what stands in quotes taken out: the part that the shell itself interprets. */
export function outsideQuotes(command: string): string {
  return command.replace(/\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs, '""');
}

/** Whether the call has one of these one-letter options, alone or among others, or the long one. */
export function hasOption({ args }: Call, letters: string, long: string): boolean {
  return args.some(
    (arg) => arg === long || (/^-[a-zA-Z]+$/.test(arg) && [...letters].some((letter) => arg.includes(letter))),
  );
}

function tokenize(command: string): string[] | null {
  const tokens: string[] = [];
  let depth = 0;
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < command.length; ) {
    const token = TOKEN.exec(command)?.[0];
    if (token === undefined) return null;
    if (token.startsWith('#')) break;
    if (token === '(') depth++;
    if (token === ')' && --depth < 0) return null;
    if (token.trim()) tokens.push(token);
    else if (token.includes('\n')) tokens.push(';');
  }
  return depth === 0 ? tokens : null;
}

function callOf(words: string[], after: string): Call {
  const isAssignment = (word: string) => /^[A-Za-z_]\w*=/.test(word);
  const found = words.findIndex((word) => !PREFIX.test(word) && !isAssignment(word));
  const start = found < 0 ? words.length : found;
  const [program = '', ...args] = words.slice(start).map(unquote);
  return { program, args, assignments: words.slice(0, start).filter(isAssignment), after, negated: words[0] === '!' };
}

function unquote(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
    (_, single, double, escaped) => single ?? double ?? escaped,
  );
}
