import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { connect } from '../../dist/src/client/index.js';
import { layOut } from '../../dist/src/features/report/html/layout.js';
import { MAX_MARKDOWN } from '../../dist/src/features/report/markdown.js';
import { newStatus } from '../../dist/src/model/status/common.js';
import { Home } from '../../dist/src/system/store/home.js';
import { RunRecord } from '../../dist/src/system/store/records.js';
import { removeFolder, scratchFolder } from '../support/scratch.js';
import { NO_BROWSER, openBrowser } from './browser.js';
import { finding, round, writeBatch } from './records.js';

const env = { IMPROVE_HOME: scratchFolder(), HOME: '/home/owner', SHOP_TOKEN: 'plain-looking-value' };
const home = new Home(env);
const improve = connect({ env });
after(() => removeFolder(home.root));

const textOf = async (id, format) => (await improve.report(id, format)).text;
const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
const parse = (text) => new MarkdownIt({ html: true }).parse(text, {}).flatMap(nodesOf);

const HOSTILE =
  '"\'></title></svg></pre></details><script>document.title="ran"</script><img src=evil.png> ![i](evil.png)' +
  ' [l](javascript:1) | a | b\n\n# Forged\n```\n````\n<!-- \u001b[2J \u202e `';

function everywhere(text) {
  const gates = [{ command: text, passed: false, detail: text, output: text }];
  const findings = [finding(text, { file: text, fix: text })];
  const rounds = [round({ gates, findings, outOfScope: [text] })];
  const lists = { notes: [text], deferred: [text], warnings: [text], planFindings: findings };
  return {
    title: text,
    detail: text,
    reason: text,
    next: text,
    diff: `diff --git a/${text}\n@@\n+${text}`,
    rounds,
    ...lists,
  };
}
writeBatch(home, 'hostile', [everywhere(HOSTILE), { ...everywhere(HOSTILE), needs: [0] }], {
  title: HOSTILE,
  warnings: [HOSTILE],
});
writeBatch(home, 'harmless', [everywhere('word'), { ...everywhere('word'), needs: [0] }], { warnings: ['word'] });

test('hostile text changes nothing in the structure of the Markdown', async () => {
  const [hostile, harmless] = await Promise.all(['hostile', 'harmless'].map((id) => textOf(id)));
  const shape = (text) =>
    parse(text)
      .map(({ type }) => type)
      .filter((type) => type !== 'text');
  assert.deepEqual(shape(hostile), shape(harmless));
  assert.ok(!hostile.includes('\u001b') && !hostile.includes('\u202e'));
});

test('hostile text is text on the page, whose policy allows its own style alone', { skip: NO_BROWSER }, async (t) => {
  const { page, refused, close } = await openBrowser({ colorScheme: 'dark' });
  t.after(close);
  const complaints = [];
  page.on('console', (message) => complaints.push(message.text()));
  await page.setContent(await textOf('hostile', 'html'));

  assert.equal(await page.locator('script, img, iframe, [style], a:not([href^="#plan-"])').count(), 0);
  assert.match(await page.locator('h1').innerText(), /<script>document.title="ran"<\/script>/);
  assert.deepEqual([await page.locator('.node').count(), await page.locator('.edge').count()], [2, 1]);
  assert.equal(await page.evaluate('getComputedStyle(document.body).backgroundColor'), 'rgb(15, 19, 25)');
  assert.equal(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'), true);
  assert.deepEqual([refused, complaints], [[], []]);
  await assert.rejects(page.addScriptTag({ content: 'document.title = "ran"' }), /Content Security Policy/);
});

test('no secret and no local folder is in either format', async () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const key = 'MIIEvQIBADANBgkq'.repeat(4);
  const worktree = join(home.worktrees('/srv/checkouts/shop'), '001-leaky.clean');
  const leak = `${token} ${env.SHOP_TOKEN} file://${worktree}/a.js /srv/checkouts/shop/b.js /home/owner/.npm ${home.root}/runs`;
  const fence = (word) => `------${word} RSA PRIVATE KEY-----`;
  writeBatch(home, 'leaky', [
    { ...everywhere(leak), diff: `@@\n+${leak}\n${fence('BEGIN')}\n-${key}\n${fence('END')}\n` },
  ]);

  for (const format of ['markdown', 'html']) {
    const text = await textOf('leaky', format);
    for (const hidden of ['a1B2a1B2', key, env.SHOP_TOKEN, home.root, '/srv/checkouts', env.HOME]) {
      assert.ok(!text.includes(hidden), `${hidden} is in the ${format}`);
    }
  }
  assert.match(
    await textOf('leaky'),
    /^\+\[redacted] \[redacted] file:\/\/<worktree>\/a.js <repository>\/b.js ~\/.npm/m,
  );
  assert.equal(existsSync(home.path('server')), false);
});

test('a finding survived if its reviewer says so, or if round 1 had it too', async () => {
  const first = round({ verdict: 'REVISE', findings: [finding('The total overflows on a large cart.')] });
  const findings = [
    finding('The total still overflows on a large cart', { line: 9 }),
    finding('Quite other words.', { survived: true }),
    finding('The total overflows on a large cart.', { file: 'other.js' }),
    finding('The total is not rounded.'),
  ];
  writeBatch(home, 'twice', [{ rounds: [first, round({ name: '2', verdict: 'BLOCK', findings })] }]);

  const { account, text } = await improve.report('001-twice');
  const marks = account.plans[0].run.rounds.map((each) => each.findings.map(({ survived }) => survived));
  assert.deepEqual(marks, [[false], [true, true, false, false]]);
  assert.equal(text.match(/survived its fix/g).length, 2);
});

test('200 plans fit a pull request, with those that need a person in full', async () => {
  const diff = `@@\n${'+a line of code\n'.repeat(3000)}`;
  const notes = ['A remark of some length. '.repeat(10)];
  const blocked = {
    outcome: 'BLOCK',
    reason: 'round_cap',
    rounds: [round({ findings: [finding('The last straw.')] })],
  };
  writeBatch(
    home,
    'large',
    Array.from({ length: 200 }, (_, index) => ({ diff, notes, ...(index === 199 && blocked) })),
  );

  const text = await textOf('large');
  assert.ok(text.length <= MAX_MARKDOWN);
  assert.equal(parse(text).filter(({ type }) => type === 'tr_open').length, 201);
  assert.match(text, /199 approved, 1 blocked.*1,100,000 tokens.*The last straw.*Shortened to fit/s);
  assert.match(await textOf('large', 'html'), /This is its beginning/);
});

test('other work gives its verdict and warnings, and the batch that it names', async () => {
  const known = {
    title: 'An audit',
    phase: 'finished',
    outcome: 'DONE',
    detail: 'Three plans.',
    warnings: ['Mind it.'],
  };
  const status = newStatus({ kind: 'audit', id: 'plain', repository: '/srv/checkouts/shop', host: 'host', ...known });
  new RunRecord(home, 'plain').save(status);
  new RunRecord(home, 'whole').save({ ...status, id: 'whole', batch: 'harmless' });

  assert.match(await textOf('plain'), /^# An audit\n\nDone. Three plans.\n\n.*\n\n- Warning: Mind it.\n$/);
  assert.match(await textOf('plain', 'html'), /Done. Three plans/);
  assert.match(await textOf('whole'), /Three plans.*\| 002 word \|/s);
});

test('in the graph no two plans overlap, and every arrow points right', () => {
  const graphs = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 60, size: 'max' });
  const holds = (picks, width) => {
    const plans = picks.map((some, index) => ({ needs: index ? some.map((pick) => pick % index) : [], after: [] }));
    const { cells, rows } = layOut(plans, width);
    for (const [index, { column, row }] of cells.entries()) {
      assert.ok(row >= 0 && row + 1 <= rows);
      for (const earlier of plans[index].needs) assert.ok(cells[earlier].column < column);
      for (const other of cells.slice(0, index)) assert.ok(other.column !== column || Math.abs(other.row - row) >= 1);
    }
  };
  fc.assert(fc.property(graphs, fc.integer({ min: 1, max: 13 }), holds), { seed: 7, numRuns: 200 });
});
