import { describeExpectation } from '../../dist/src/plan/gates/judge.js';
import { readPlan } from '../../dist/src/plan/read.js';

export const read = (content, path = 'plans/007-retry-uploads.md') => readPlan(Buffer.from(content), path).plan;

/** A plan with a title and these sections, by heading. */
export function planWith(sections) {
  const body = Object.entries(sections).map(([heading, text]) => `## ${heading}\n\n${text}\n`);
  return read(`# Plan 007: Retry uploads\n\n${body.join('\n')}`);
}

export const bullets = (...items) => items.map((item) => `- ${item}`).join('\n');

export const fence = (info, ...lines) => [`\`\`\`${info}`, ...lines, '```'].join('\n');

export const table = (header, ...rows) =>
  [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

/** Each gate as "command ⇒ expectation". */
export const gatesOf = ({ gates }) => gates.map(({ command, expect }) => `${command} ⇒ ${describeExpectation(expect)}`);

export const errorsOf = ({ problems }) => problems.filter(({ severity }) => severity === 'error');

export const FULL_PLAN = `# Plan 007: Retry failed uploads

## Status

- **Priority**: P1
- **Depends on**: 003, 005 (soft)
- **Lane**: Deep
- **Planned at**: commit \`4be91c0\`, 2026-03-02

## Current state

- \`src/upload/send.ts:40\` gives up at the first error.

## Commands you will need

| Purpose | Command | Expected |
|---|---|---|
| Install | \`npm ci\` | exit 0 |
| Tests | \`npm test\` | all pass |

## Scope

**In scope**:
- \`src/upload/send.ts\`
- \`src/upload/backoff.ts\` (create)

**Out of scope**:
- \`src/download/\`

## Steps

### Step 1: Add the delays

### Step 2: Use them

## Done criteria

- [ ] \`npm test\` exits 0
- [ ] \`grep -rn "giveUp" src/\` returns no matches
- [ ] The café's log names each retry

## STOP conditions

- Uploads turn out not to be idempotent.
`;
