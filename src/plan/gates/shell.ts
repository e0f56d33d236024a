import { type Command, forEachChild, parse, type SyntaxNode } from 'unbash';

/** One program with its arguments, within a command line. */
export interface Call {
  /** Unquoted, and past any `!`, variable assignments and `env`. A `[[ … ]]` is the program "[[". */
  program: string;
  args: string[];
  /** The variables set for it, as NAME=value. */
  assignments: string[];
  /** The operator before it, or "" at the start. */
  after: '' | '|' | '&&' | '||' | ';' | '&';
  negated: boolean;
}

type Place = Pick<Call, 'after' | 'negated'>;

/** The programs that a line starts, in order, apart from those in substitutions. Null if bash would refuse it. */
export function parseShell(command: string): Call[] | null {
  const script = parse(command);
  return script.errors?.length ? null : callsIn(script, { after: '', negated: false });
}

/** The programs that a line starts within `$(…)`, backticks and `<(…)`, however deep. */
export function substitutedCalls(command: string): Call[] {
  const below = (node: SyntaxNode): Call[] =>
    childrenOf(node).flatMap((child) => [
      ...(child.type === 'Script' ? callsIn(child, { after: '', negated: false }) : []),
      ...below(child),
    ]);
  return below(parse(command));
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

function callsIn(node: SyntaxNode, place: Place): Call[] {
  const inTurn = (nodes: readonly SyntaxNode[], between: (at: number) => Call['after'], first = place): Call[] =>
    nodes.flatMap((next, at) => callsIn(next, at === 0 ? first : { after: between(at - 1), negated: false }));
  switch (node.type) {
    case 'Command':
      return [callOf(node, place)];
    case 'TestCommand':
      return [{ program: '[[', args: wordsIn(node), assignments: [], ...place }];
    case 'AndOr':
      return inTurn(node.commands, (at) => node.operators[at] ?? ';');
    case 'Pipeline':
      return inTurn(node.commands, () => '|', {
        ...place,
        negated: node.prefixes.some(({ type }) => type === 'Negation'),
      });
    default: {
      const children = childrenOf(node).filter(({ type }) => type !== 'Word');
      return inTurn(children, (at) => (isInBackground(children[at]) ? '&' : ';'));
    }
  }
}

function callOf({ name, prefix, args }: Command, place: Place): Call {
  const words = [...prefix.filter((part) => part.type === 'Assignment'), ...(name ? [name] : []), ...args].map(
    (word) => (word.type === 'Word' ? word.value : word.text),
  );
  const found = words.findIndex((word) => word !== 'env' && !/^[A-Za-z_]\w*=/.test(word));
  const [program = '', ...rest] = found < 0 ? [] : words.slice(found);
  const assignments = words.slice(0, found < 0 ? undefined : found).filter((word) => word !== 'env');
  return { program, args: rest, assignments, ...place };
}

function wordsIn(node: SyntaxNode): string[] {
  return node.type === 'Word' ? [node.value] : childrenOf(node).flatMap(wordsIn);
}

function isInBackground(node: SyntaxNode | undefined): boolean {
  return node?.type === 'Statement' && !!node.background;
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => void children.push(child));
  return children;
}
