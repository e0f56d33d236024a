import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SECRET } from '../refine/support.js';
import { assertFields, openLab } from '../support/lab.js';
import { approves, objects } from '../support/plays.js';

test('a scout and a reviewer see exactly the named tree, and a stale one is refused', async (t) => {
  const scout = () => {
    lab.write('src/double.js', '// later\n');
    return approves('cat src/double.js; touch stray');
  };
  const reviewer = () => ({ reply: { ...objects(`It holds ${SECRET}.`).reply, verdict: 'APPROVE' } });
  const lab = await openLab(t, { roles: { scout, 'elegance reviewer': reviewer } });
  lab.write('src/double.js', 'exports.double = (n) => n << 1;\n');
  const dossier = lab.write('../dossier.md', 'Mind the herons.');
  const { tree } = await lab.improve.candidate('.');

  const review = await lab.cli(['review', 'elegance', '.', tree, dossier, '--json']);
  assertFields(review, { code: 0 });
  assertFields(review.json, { outcome: 'DONE', tree, verdict: 'NEEDS_REVISION' });
  assertFields(review.json.findings[0], { severity: 'MAJOR', file: 'src/double.js', problem: 'It holds [redacted].' });
  assert.match(lab.turns()[0].prompt, /Mind the herons.*\+exports.double = \(n\) => n << 1/s);

  const request = { consultant: 'scout', worktree: '.', tree, dossier: 'Look for shifts.' };
  const run = assertFields(await lab.settle(await lab.improve.consult(request)), { verdict: 'APPROVE', moves: [] });
  // The two come on different streams, in either order.
  for (const seen of [/n << 1/, /Read-only|not permitted/]) assert.match(lab.turns('scout')[0].outputs[0], seen);
  assert.equal(run.outcome, 'DONE');
  await assert.rejects(lab.improve.checkpoint('.', tree), /not the worktree of a run/);

  const stale = await lab.cli(['scout', '.', tree, 'Look again.']);
  assert.equal(stale.code, 2);
  assert.match(stale.stderr, /holds the tree \w+, not \w+\. .*improve candidate/);
  assert.equal(lab.turns().length, 2);
});
