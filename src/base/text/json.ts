import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { Refusal } from '../errors.js';

const MAX_DEPTH = 20;

/** Takes comments, trailing commas and these keys in any letter case, as people type them. The keys of `maps` are names. */
export function parseLenientJson(text: string, path: string, keys: string[], maps: string[] = []): unknown {
  const refuse = (offset: number, fault: string): never => {
    const line = text.slice(0, offset).split('\n').length;
    throw new Refusal('bad_input', `${path}:${line} ${fault}. Correct it and try again.`);
  };
  const tooDeep = offsetBeyondDepth(text, MAX_DEPTH);
  if (tooDeep !== null) refuse(tooDeep, `nests more than ${MAX_DEPTH} levels deep`);

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) refuse(errors[0].offset, `is not valid JSON (${printParseErrorCode(errors[0].error)})`);

  const read = (node: Node | undefined, isMap = false): unknown => {
    if (node?.type === 'array') return node.children?.map((child) => read(child));
    if (node?.type !== 'object') return node?.value;
    const entries = new Map<string, unknown>();
    for (const { children: [name, value] = [], offset } of node.children ?? []) {
      const typed = String(name?.value);
      const known = keys.find((candidate) => !isMap && candidate.toLowerCase() === typed.toLowerCase()) ?? typed;
      if (entries.has(known)) refuse(offset, `sets "${known}" twice`);
      entries.set(known, read(value, !isMap && maps.includes(known)));
    }
    return Object.fromEntries(entries);
  };
  return read(tree);
}

/** Where the text first nests deeper than that, or null. Parsers recurse, and must not be given such a text. */
export function offsetBeyondDepth(text: string, maxDepth: number): number | null {
  const scanner = createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length; ) {
    scanner.scan();
    const sign = text.charAt(scanner.getTokenOffset());
    depth = Math.max(0, depth + Number(sign === '{' || sign === '[') - Number(sign === '}' || sign === ']'));
    if (depth > maxDepth) return scanner.getTokenOffset();
  }
  return null;
}

/** As Prettier's defaults would leave it, since a project may check the format of every file. */
export function prettyJson(value: unknown): string {
  const listOfPlainValues = /^( *(?:".*": )?)\[\n((?: +[^[\]{}\s].*[^[{\n]\n)+?) *\](,?)$/gm;
  const text = JSON.stringify(value, null, 2).replace(
    listOfPlainValues,
    (whole, start: string, items: string, comma: string) => {
      const line = `${start}[${items.trim().replace(/\n +/g, ' ')}]${comma}`;
      return line.length <= 80 ? line : whole;
    },
  );
  return `${text}\n`;
}
