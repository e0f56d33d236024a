import assert from 'node:assert/strict';
import { test } from 'node:test';
import { asCommitText, withoutGitHubMarks, withoutMentions } from '../../dist/src/base/text/commit-text.js';
import { commitRulesWarning } from '../../dist/src/features/land/commit-rules.js';
import { bodyFor, editsFor } from '../../dist/src/features/land/description.js';

const WRITTEN = { title: 'Double rightly', description: 'It added.', evidence: '---\n\nPassed: one.' };

const filesOf = (files) => ({
  paths: async () => new Set(Object.keys(files)),
  read: async (path) => files[path] ?? null,
});

test("the description takes its place in the repository's template, whose boxes stay as they are", async () => {
  const cases = [
    ['', 'It added.'],
    ['- [ ] I have signed', 'It added.\n\n- [ ] I have signed'],
    [
      '\uFEFF## Summary\r\n<!-- Say why. -->\r\n\r\n## Checklist\r\n- [ ] Tested',
      '## Summary\n<!-- Say why. -->\n\nIt added.\n\n## Checklist\n- [ ] Tested',
    ],
    ['## Type of change\n- [ ] Fix\n\n## Description', '## Type of change\n- [ ] Fix\n\n## Description\n\nIt added.'],
    ['## Changes\n\n- [ ] Breaking', '## Changes\n\nIt added.\n\n- [ ] Breaking'],
    ['<!--\n# What to write\nBe brief.\n-->', 'It added.\n\n<!--\n# What to write\nBe brief.\n-->'],
    ['## Why\n<!-- Be brief.', '## Why\n<!-- Be brief.\n-->\n\nIt added.'],
  ];
  for (const [template, expected] of cases) {
    const body = await bodyFor(filesOf({ '.github/PULL_REQUEST_TEMPLATE.md': template }), WRITTEN, null);
    assert.equal(body, `${expected}\n\n${WRITTEN.evidence}`);
  }
});

test('only its own issue is closed', async () => {
  assert.equal(await bodyFor(filesOf({}), WRITTEN, 7), `It added.\n\nCloses #7.\n\n${WRITTEN.evidence}`);
});

test('an amendment renews what Improve wrote, once, and keeps what a person did', () => {
  const now = {
    title: 'Double and halve',
    description: 'It added. It costs $& more.',
    evidence: '---\n\nPassed: two.',
  };
  const bodyOf = ({ description, evidence }) => `## Why\n\n${description}\n\n- [x] Ticked by hand\n\n${evidence}`;

  const edits = editsFor({ title: WRITTEN.title, body: bodyOf(WRITTEN) }, WRITTEN, now);

  assert.deepEqual(edits, { title: now.title, body: bodyOf(now) });
  assert.deepEqual(editsFor(edits, WRITTEN, now), {});
  assert.deepEqual(editsFor(edits, now, WRITTEN), { title: WRITTEN.title, body: bodyOf(WRITTEN) });
  assert.deepEqual(editsFor({ title: 'Mine', body: `My words.\n\n${WRITTEN.evidence}` }, WRITTEN, now), {
    body: `My words.\n\n${now.evidence}`,
  });
});

test('a title, a commit and an issue mention nobody and close nothing', () => {
  const closing = ['Fixes #1', 'closes: me/app#2', 'Resolved GH-12', 'fix https://github.com/me/app/issues/3'];

  for (const clean of [withoutGitHubMarks, asCommitText]) {
    assert.deepEqual(closing.map(clean), [
      'Fixes issue #1',
      'closes: issue me/app#2',
      'Resolved issue GH-12',
      'fix issue https://github.com/me/app/issues/3',
    ]);
    assert.equal(clean('Ask @boss at a@example.com'), 'Ask @\u2060boss at a@example.com');
  }
  assert.equal(withoutMentions('Ask @boss about `@scope/name`.'), 'Ask @\u2060boss about `@scope/name`.');
});

test('a commit that commitlint would refuse gets a warning', async () => {
  const withRules = filesOf({ 'commitlint.config.mjs': '' });
  const inPackage = filesOf({ 'package.json': '{ "commitlint": { "extends": [] } }' });

  assert.equal(await commitRulesWarning(filesOf({}), '001', 'Double rightly'), null);
  assert.equal(await commitRulesWarning(withRules, '001', 'fix(math): double rightly\n\nIt added.'), null);
  assert.match(await commitRulesWarning(inPackage, '001', 'Double rightly'), /plan 001: its subject is not of/);
  assert.match(await commitRulesWarning(withRules, '001', `fix: it\n\n${'x'.repeat(101)}`), /line of over 100/);
});
