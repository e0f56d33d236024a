import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { findSections, readDocument } from '../../dist/src/plan/markdown/document.js';
import { MAX_PLAN_BYTES } from '../../dist/src/plan/read.js';
import { bullets, errorsOf, FULL_PLAN, fence, gatesOf, planWith, read } from './support.js';

test('a whole plan is read', () => {
  const { namedPaths: _, deferred, ...plan } = read(FULL_PLAN);
  assert.deepEqual(plan, {
    id: '007',
    title: 'Retry failed uploads',
    format: 'numbered',
    priority: 1,
    lane: 'deep',
    plannedAt: '4be91c0',
    dependsOn: ['003'],
    runsAfter: ['005'],
    statesDependencies: true,
    scope: {
      in: ['src/upload/send.ts', 'src/upload/backoff.ts'],
      out: ['src/download/'],
      implied: [],
      partlyProse: false,
    },
    setup: ['npm ci'],
    steps: ['Step 1: Add the delays', 'Step 2: Use them'],
    gates: [
      { command: 'npm test', expect: { kind: 'succeeds' }, line: 38 },
      { command: 'grep -rn "giveUp" src/', expect: { kind: 'nothing' }, line: 39 },
    ],
    covered: [],
    stopConditions: ['Uploads turn out not to be idempotent.'],
    environment: { launcher: ['env'], probes: [], cacheScope: 'execution' },
    citedPaths: [{ path: 'src/upload/send.ts', line: 12 }],
    problems: [],
  });
  assert.deepEqual(
    deferred.map(({ text, line }) => [text, line]),
    [["The café's log names each retry", 40]],
  );
});

const FORMS = {
  'a BOM and CRLF': `\uFEFF${FULL_PLAN.replaceAll('\n', '\r\n')}`,
  'UTF-16': Buffer.from(FULL_PLAN, 'utf16le'),
  'Windows-1252': Buffer.from(FULL_PLAN, 'latin1'),
  'numbered bullets': FULL_PLAN.replaceAll(/^- /gm, '1. '),
  'pasted bullets': FULL_PLAN.replaceAll(/^- /gm, '• '),
  'ticked boxes': FULL_PLAN.replaceAll('[ ]', '[x]'),
  'deeper headings': FULL_PLAN.replaceAll(/^#/gm, '##'),
  'level headings': FULL_PLAN.replaceAll(/^## /gm, '# '),
  'decorated headings': FULL_PLAN.replaceAll(/^## (.*)/gm, (_, title) => `## 3. **${title.toUpperCase()}**:`),
  'underlined headings': FULL_PLAN.replaceAll(/^## (.*)/gm, '$1\n---'),
  'bold lines for headings': FULL_PLAN.replaceAll(/^## (.*)/gm, '**$1**'),
  'no-break spaces': FULL_PLAN.replaceAll(/^(#+|-) /gm, '$1\u00a0'),
  'front matter': `---\nowner: storage\n---\n${FULL_PLAN}`,
  'an outer fence': `\`\`\`\`markdown\n${FULL_PLAN}\`\`\`\`\n`,
  'criteria in a fence and a comment': `${FULL_PLAN}\n${fence('md', '## Done criteria', '- `make x` exits 0')}\n<!--\n## Done criteria\n- \`make y\` exits 0\n-->`,
};

for (const [name, form] of Object.entries(FORMS)) {
  test(`a plan means the same with ${name}`, () => {
    const meaning = (plan) => JSON.stringify(plan, (key, value) => (key === 'line' ? undefined : value));
    assert.deepEqual(JSON.parse(meaning(read(form))), JSON.parse(meaning(read(FULL_PLAN))));
  });
}

test("an ExecPlan's validation section gives its gates", () => {
  const parts = '## Progress\n\n## Decision Log\n\n## Concrete Steps\n\n    make test-draft\n\n';
  const plan = read(`# Retry\n\n${parts}## Validation and Acceptance\n\nRun:\n\n    make test\n`, 'docs/retry.md');
  assert.deepEqual([plan.id, plan.format, gatesOf(plan)], ['retry', 'execplan', ['make test ⇒ exits 0']]);
});

test('a proposed plan is read inside its wrapper', () => {
  const plan = read('<proposed_plan>\n# Retry\n## Test Plan\n- Run `cargo test`.\n</proposed_plan>\n', 'idea.md');
  assert.deepEqual([plan.format, plan.title, gatesOf(plan)], ['proposed', 'Retry', ['cargo test ⇒ exits 0']]);
});

test('a plain task is usable, with warnings about what is not enforced', () => {
  const plan = read('Make uploads retry three times.\n', 'task.md');
  assert.deepEqual([plan.format, plan.title, errorsOf(plan)], ['task', 'Make uploads retry three times.', []]);
  assert.match(plan.problems.map(({ message }) => message).join(), /plain task.*gate.*scope/);
});

test('a secret is reported by type and line, and never quoted', () => {
  const token = `ghp_${'k7Qz'.repeat(9)}`;
  const { problems } = read(`${FULL_PLAN}\nUse ${token}.\n`);
  assert.deepEqual(
    problems.map(({ line }) => line),
    [46],
  );
  assert.match(problems[0].message, /GitHub token/);
  assert.ok(!problems[0].message.includes(token));
});

test('only paths that must exist are cited', () => {
  const plan = planWith({
    'Current state': bullets(
      '`src/a.ts` sends; see also `src/b.ts:12` and `src/aside.ts`.',
      '`src/c.ts` does not exist yet.',
      '`src/d.ts` holds the delays.',
      '`dist/a.js` is the bundle.',
    ),
    Scope: bullets('`src/a.ts` (add the loop)', '`src/d.ts` (create)'),
  });
  assert.deepEqual(
    plan.citedPaths.map(({ path }) => path),
    ['src/a.ts', 'src/b.ts'],
  );
});

test('an unusable file is one error that names its cause', () => {
  const files = [
    [/empty/, ' \n\n'],
    [/1 MiB/, 'a'.repeat(MAX_PLAN_BYTES + 1)],
    [/binary/, Uint8Array.from({ length: 512 }, (_, at) => (at * 7) % 256)],
    [/nested/, `${'> '.repeat(500)}deep`],
    [/nested/, Array.from({ length: 200 }, (_, at) => `${'  '.repeat(at)}- a`).join('\n')],
    [/lines/, 'a\n'.repeat(60_000)],
  ];
  for (const [cause, content] of files) {
    const { problems } = read(content);
    assert.deepEqual(
      problems.map(({ severity }) => severity),
      ['error'],
    );
    assert.match(problems[0].message, cause);
  }
});

test('sections know where they stand in the text', () => {
  const text = `---\na: 1\n---\n# T\n## One\nfirst\n### Inner\n${fence('', '## Not')}\n## Two\nsecond\n`;
  const [one] = findSections(readDocument(text), /^one$/);
  assert.equal(text.slice(one.start, one.bodyStart), '## One\n');
  assert.equal(text.slice(one.end), '## Two\nsecond\n');
});

test('any bytes give a plan or a stated refusal', () => {
  const pieces = [...FULL_PLAN.split(/(?<=[\s`])/), ...'`*_[](){}<>|\\"\'#$&;:,→\n\t\0\uE000', '```', '\n- ', '\n## '];
  const scrambled = fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' }).map((words) => words.join(''));
  const damaged = fc
    .tuple(fc.nat(FULL_PLAN.length), scrambled)
    .map(([at, noise]) => FULL_PLAN.slice(0, at) + noise + FULL_PLAN.slice(at));
  const holds = (content) => {
    const plan = read(content);
    for (const { message } of errorsOf(plan)) assert.match(message, /empty|binary|fence/);
    assert.deepEqual(JSON.parse(JSON.stringify(plan)), plan);
  };
  fc.assert(fc.property(fc.oneof(fc.uint8Array(), scrambled, damaged), holds), { seed: 7, numRuns: 600 });
});

test('a template that was not filled in is refused with its line, and a title alone is a task', () => {
  const [{ message, line }] = errorsOf(read('# Plan 007: Retry\n\n## Steps\n\n...\n\n## Done criteria\n'));

  assert.deepEqual([message, line], ['This plan has only headings. Write the task under them.', 3]);
  assert.deepEqual(errorsOf(read('# Retry failed uploads\n')), []);
});
