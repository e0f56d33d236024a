import { findNodeAtLocation, type JSONPath, type Node, type ParseError, parseTree } from 'jsonc-parser';
import * as z from 'zod';
import { offsetBeyondDepth } from '../base/text/json.js';
import type { Code } from './markdown/blocks.js';
import type { Problem } from './types.js';

const MAX_DEPTH = 20;

/**
 * A fenced block of strict JSON that decides what runs, so anything unexpected in it is an error with its line.
 * No message quotes a value, which could be a secret.
 */
export function readJsonBlock<T>(
  block: Code,
  name: string,
  schema: z.ZodType<T>,
  maxKib: number,
): { value: T; lineOf: (path: JSONPath) => number } | { problem: Problem } {
  const { text } = block;
  const lineAt = (offset?: number): number =>
    block.line + (offset === undefined ? 0 : text.slice(0, offset).split('\n').length);
  const refuse = (fault: string, offset?: number): { problem: Problem } => {
    const message = `The ${name} block is invalid: ${fault}. Correct it and check the plan again.`;
    return { problem: { severity: 'error', line: lineAt(offset), message } };
  };
  if (Buffer.byteLength(text) > maxKib * 1024) return refuse(`it is over ${maxKib} KiB`);
  const tooDeep = offsetBeyondDepth(text, MAX_DEPTH);
  if (tooDeep !== null) return refuse(`it nests more than ${MAX_DEPTH} levels deep`, tooDeep);

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { disallowComments: true });
  if (!tree || errors[0]) {
    return refuse('it is not strict JSON (look for a comment, a trailing comma or a missing quote)', errors[0]?.offset);
  }
  const repeated = repeatedKey(tree);
  if (repeated) return refuse(`${keyName(repeated.value)} is given twice`, repeated.offset);

  const parsed = schema.safeParse(JSON.parse(text));
  if (parsed.success) return { value: parsed.data, lineOf: (path) => lineAt(findNodeAtLocation(tree, path)?.offset) };
  // A mistyped key also leaves the right one missing, and is the better thing to hear of.
  const { issues } = parsed.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue);
  const path = [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])] as (
    | string
    | number
  )[];
  const key = path.findLast((step) => typeof step === 'string');
  const node = findNodeAtLocation(tree, path) ?? findNodeAtLocation(tree, path.slice(0, -1));
  return refuse(`${key === undefined ? 'it' : keyName(key)} ${issue.message}`, node?.offset);
}

/** An object of a block, whose errors name the keys that it takes. */
export function blockObject<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape).join(', ');
  return z.strictObject(shape, {
    error: ({ code }) =>
      code === 'unrecognized_keys' ? `is not one of the keys ${keys}` : `needs an object with the keys ${keys}`,
  });
}

/** JSON.parse lets the last of two equal keys win. */
function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const seen = new Set<unknown>();
  const keys = type === 'object' ? children.flatMap((property) => property.children?.[0] ?? []) : [];
  return keys.find(({ value }) => seen.size === seen.add(value).size) ?? children.map(repeatedKey).find(Boolean);
}

function keyName(key: string): string {
  return `"${key.slice(0, 60)}"`;
}
