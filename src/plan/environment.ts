import * as z from 'zod';
import type { Field } from './fields.js';
import { blockObject, readJsonBlock } from './json-block.js';
import type { Code } from './markdown/blocks.js';
import type { Document } from './markdown/document.js';
import { plainText } from './markdown/prose.js';
import type { Environment, Problem } from './types.js';

export const CONTRACT = '1.0.0-codex.17';
const FENCE = 'json codex-improve-environment';

const WORDS = 'must be a list of strings that begins with a program';
const PROBES = 'must be a list of 0 to 32 probes';
const SECONDS = 'must be a whole number from 1 to 3600';
const words = z
  .array(z.string(WORDS), WORDS)
  .refine((list) => !!list[0] && !list.some((word) => word.includes('\0')), WORDS);

const environmentSchema = blockObject({
  version: z.literal(1, 'must be 1'),
  launcher: words.max(32, 'must have at most 32 words'),
  probes: z
    .array(blockObject({ argv: words, timeoutSeconds: z.int(SECONDS).min(1, SECONDS).max(3600, SECONDS) }), PROBES)
    .max(32, PROBES),
  cache: blockObject({ xdgScope: z.enum(['execution', 'worktree'], 'must be "execution" or "worktree"') }).optional(),
});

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
  if (block.info?.split(/\s+/).join(' ') !== FENCE) {
    return refuse(block.line, `The environment block is invalid: its fence must be tagged "${FENCE}". Correct it.`);
  }
  const read = readJsonBlock(block, 'environment', environmentSchema, 16);
  if ('problem' in read) return { environment: defaultEnvironment(), problems: [read.problem] };
  const { launcher, probes, cache } = read.value;
  return { environment: { launcher, probes, cacheScope: cache?.xdgScope ?? 'execution' }, problems: [] };
}

export function defaultEnvironment(): Environment {
  return { launcher: ['env'], probes: [], cacheScope: 'execution' };
}
