import { messageOf } from '../base/errors.js';
import type { Field } from './fields.js';
import type { Code } from './markdown/blocks.js';
import type { Document } from './markdown/document.js';
import { plainText } from './markdown/prose.js';
import type { Environment, Problem } from './types.js';

export const CONTRACT = '1.0.0-codex.17';
const FENCE = 'json codex-improve-environment';
const MAX_BLOCK_BYTES = 16 * 1024;

/** The plan's environment block. It decides what runs, so anything unexpected in it is an error. */
export function readEnvironment(
  document: Document,
  fields: Field[],
): { environment: Environment; problems: Problem[] } {
  const contracts = fields.filter(({ name }) => name === 'improve contract');
  const blocks = document.blocks.filter(
    (block): block is Code => block.kind === 'code' && /codex-improve-environment/i.test(block.info ?? ''),
  );
  const [block, second] = blocks;
  const refuse = (line: number, message: string) => ({
    environment: defaultEnvironment(),
    problems: [{ severity: 'error' as const, line, message }],
  });

  for (const { value, line } of contracts) {
    const version = plainText(value).split(' ')[0]?.slice(0, 60);
    if (version === CONTRACT) continue;
    return refuse(line, `The contract "${version}" is not supported. Write the plan again for ${CONTRACT}.`);
  }
  if (!block) {
    if (!contracts[0]) return { environment: defaultEnvironment(), problems: [] };
    return refuse(contracts[0].line, `The plan declares a contract but no environment. Add a fence tagged "${FENCE}".`);
  }
  if (!contracts[0]) {
    return refuse(
      block.line,
      `An environment block needs its contract. Add "- **Improve contract**: \`${CONTRACT}\`".`,
    );
  }
  if (second) return refuse(second.line, `A second environment block follows that of line ${block.line}. Keep one.`);
  try {
    return { environment: parseBlock(block), problems: [] };
  } catch (error) {
    const key = error instanceof BadValue ? block.text.lastIndexOf(`"${error.key}"`) : -1;
    const line = block.line + (key < 0 ? 0 : block.text.slice(0, key).split('\n').length);
    return refuse(line, `The environment block is invalid: ${messageOf(error)}. Correct it and check the plan again.`);
  }
}

export function defaultEnvironment(): Environment {
  return { launcher: ['env'], probes: [], cacheScope: 'execution' };
}

class BadValue extends Error {
  constructor(
    readonly key: string,
    complaint: string,
  ) {
    super(`"${key.slice(0, 60)}" ${complaint}`);
  }
}

function parseBlock({ info, text }: Code): Environment {
  if (info?.split(/\s+/).join(' ') !== FENCE) throw new Error(`its fence must be tagged "${FENCE}"`);
  if (Buffer.byteLength(text) > MAX_BLOCK_BYTES) throw new Error('it is over 16 KiB');
  const root = objectWith(parseJson(text), 'the block', ['version', 'launcher', 'probes', 'cache']);
  if (root.version !== 1) throw new BadValue('version', 'must be 1');
  const launcher = words(root.launcher, 'launcher');
  if (launcher.length > 32) throw new BadValue('launcher', 'must have at most 32 words');
  if (!Array.isArray(root.probes) || root.probes.length > 32) {
    throw new BadValue('probes', 'must be a list of 0 to 32 probes');
  }
  const { xdgScope } =
    root.cache === undefined ? { xdgScope: 'execution' } : objectWith(root.cache, 'cache', ['xdgScope']);
  if (xdgScope !== 'execution' && xdgScope !== 'worktree') {
    throw new BadValue('xdgScope', 'must be "execution" or "worktree"');
  }
  return { launcher, probes: root.probes.map(parseProbe), cacheScope: xdgScope };
}

function parseProbe(value: unknown): Environment['probes'][number] {
  const { argv, timeoutSeconds } = objectWith(value, 'probes', ['argv', 'timeoutSeconds']);
  if (
    typeof timeoutSeconds !== 'number' ||
    !Number.isInteger(timeoutSeconds) ||
    timeoutSeconds < 1 ||
    timeoutSeconds > 3600
  ) {
    throw new BadValue('timeoutSeconds', 'must be a whole number from 1 to 3600');
  }
  return { argv: words(argv, 'argv'), timeoutSeconds };
}

function words(value: unknown, key: string): string[] {
  const isWord = (word: unknown) => typeof word === 'string' && !word.includes('\0');
  if (Array.isArray(value) && value[0] && value.every(isWord)) return value;
  throw new BadValue(key, 'must be a list of strings that begins with a program');
}

function objectWith(value: unknown, name: string, keys: string[]): Record<string, unknown> {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new BadValue(name, `needs an object with the keys ${keys.join(', ')}`);
  }
  const unknown = Object.keys(value).find((key) => !keys.includes(key));
  if (unknown !== undefined) throw new BadValue(unknown, `is not one of the keys ${keys.join(', ')}`);
  return { ...value };
}

/** JSON.parse lets the last of two equal keys win, and quotes the text, secrets and all, when it fails. */
function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Error('it is not strict JSON (look for a comment, a trailing comma or a missing quote)');
  }
  const open: Set<string>[] = [];
  for (const [token, string, colon] of text.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/g)) {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (string && colon) {
      const key: string = JSON.parse(string);
      if (open.at(-1)?.has(key)) throw new BadValue(key, 'is given twice');
      open.at(-1)?.add(key);
    }
  }
  return value;
}
