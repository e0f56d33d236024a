import { Refusal } from '../base/errors.js';
import { oneLine } from '../base/text/plain.js';

export const DEPTHS = ['quick', 'standard', 'deep'] as const;
export type Depth = (typeof DEPTHS)[number];

/** Neighbours are related, so that a scout who gets several gets ones that share their reading. */
export const CATEGORIES = [
  'bugs',
  'tests',
  'security',
  'dependencies',
  'perf',
  'debt',
  'dx',
  'docs',
  'direction',
] as const;
export type Category = (typeof CATEGORIES)[number];

export interface AuditArguments {
  depth: Depth;
  categories: Category[];
  /** Only what changed since the default branch. */
  branch: boolean;
}

const QUICK_CATEGORIES: Category[] = ['bugs', 'tests', 'security'];
const SPELLINGS: Record<Category, RegExp> = {
  bugs: /^(bugs?|correctness)$/,
  tests: /^(tests?|testing|coverage)$/,
  security: /^security$/,
  dependencies: /^(dependencies|deps)$/,
  perf: /^perf(ormance)?$/,
  debt: /^((tech-?)?debt|architecture)$/,
  dx: /^(dx|developer-experience|tooling)$/,
  docs: /^(docs|documentation)$/,
  direction: /^(direction|next|features|roadmap)$/,
};

/** The words after `improve audit` and `improve run`, in any order and case. */
export function parseAuditArguments(words: string[]): AuditArguments {
  const tokens = words
    .join(' ')
    .toLowerCase()
    .replace(/\b(tech|developer) (?=debt|experience)/g, '$1-')
    .split(/[\s,]+/)
    .filter(Boolean);
  const depths = DEPTHS.filter((depth) => tokens.includes(depth));
  const named = CATEGORIES.filter((category) => tokens.some((token) => SPELLINGS[category].test(token)));

  const unknown = tokens.find(
    (token) => ![...depths, 'branch'].includes(token) && !named.some((category) => SPELLINGS[category].test(token)),
  );
  if (unknown) {
    throw new Refusal(
      'bad_input',
      `An audit does not know "${oneLine(unknown, 60)}". Name an effort (${DEPTHS.join(', ')}), categories (${CATEGORIES.join(', ')}), branch or next.`,
    );
  }
  if (depths.length > 1)
    throw new Refusal('bad_input', `An audit has one effort, not ${depths.join(' and ')}. Name one.`);

  const [depth = 'standard'] = depths;
  const branch = tokens.includes('branch');
  const usual = depth === 'quick' ? QUICK_CATEGORIES : CATEGORIES.filter((name) => !branch || name !== 'direction');
  return { depth, categories: named.length ? named : usual, branch };
}
