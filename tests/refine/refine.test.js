import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { chmodSync, readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { temporalClient } from '../support/temporal.js';
import { EXECPLAN, edit, SECRET } from './support.js';

const ITEM = '.agent/work/double';
const refines = (edits, score = 7) => ({ reply: { edits, flagged: [], score, reason: 'a wrong path' } });

test('a work item gets only its grounded edits, and a pass that lost one is not remembered as a skip', async (t) => {
  const edits = [
    edit('src/twice.js', 'src/double.js', { evidence: { file: 'notes.txt', quote: 'not committed yet' } }),
    edit('It works.', `Run the check with ${SECRET}.`, { kind: 'added', summary: `Use ${SECRET}` }),
    edit('## Progress\n\n- [x] Read the code.\n\n', '', { summary: 'Tidy up' }),
    edit('Calling', 'Invoking', { evidence: { file: '../../../../host', quote: 'made up entirely' } }),
  ];
  const misquoted = edit('Calling double yields', 'Calling `double` gives', { summary: 'Mark the name' });
  const script = [
    [...edits, misquoted],
    [{ ...misquoted, find: 'Calling double gives' }],
    [edit('twice the', '2 times the')],
  ];
  const lab = await openLab(t, { roles: { 'plan refiner': ({ number }) => refines(script[number - 1], 3) } });
  const saved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const file = lab.write(`${ITEM}/execplan.md`, saved(EXECPLAN));
  chmodSync(file, 0o666);
  lab.write(`${ITEM}/meta.json`, '{\n\t"id": 7,\n\t"stage": "plan",\n\t"state": "completed"\n}\n');
  lab.write(`${ITEM}/decision.md`, 'We chose herons.');
  lab.write('.agent/PLANS.md', 'Plans name walruses.');
  lab.write('notes.txt', 'This is not committed yet.');

  const { code, stdout, stderr } = await lab.cli(['refine']);

  assert.equal(code, 0, stdout + stderr);
  assert.match(stdout, /^Fixed\n.*Added\n.*Strengthened: nothing\nFlagged\n.*"Progress".*: Tidy up\n.*not a file/s);
  assert.match(stdout, /\nUsefulness score: 3\/10 - a wrong path$/);
  const expected = EXECPLAN.replace('twice.js', 'double.js')
    .replace('g double', 'g `double`')
    .replace('It works.', 'Run the check with [redacted].');
  assert.equal(lab.read(file), saved(expected));
  assert.equal(statSync(file).mode & 0o777, 0o666);
  assert.deepEqual(readdirSync(dirname(file)).sort(), ['decision.md', 'execplan.md', 'meta.json']);
  assert.match(lab.read(`${ITEM}/meta.json`), /^{\n\t"id": 7,\n.*"completed",\n\t"updated_at": "20.*Z"\n}\n$/s);
  assert.ok(!(stdout + stderr + JSON.stringify(await lab.improve.list())).includes(SECRET));
  assertFields(lab.turns()[0], { sandbox: 'read-only' });
  assert.match(lab.turns()[0].prompt, /walruses.*herons.*src\/twice.js \(not in the checkout\)/s);

  const [first, second] = lab.turns();
  assert.equal(second.thread, first.thread);
  assert.match(second.prompt, /Tidy up.*Mark the name.*not in the plan/s);
  assert.doesNotMatch(second.prompt, /twice\.js/);

  assert.match((await lab.cli(['refine'])).stdout, /Usefulness score: 3/);
  assertFields(await lab.cli(['refine']), { code: 0, stdout: 'skip' });
  assert.equal(lab.turns().length, 3);
});

test('a malformed reply and an edit meanwhile lose nothing, and an empty pass is a skip', async (t) => {
  const edited = `${EXECPLAN}\nMy own thought.\n`;
  const refiner = ({ number }) => {
    if (number <= 2) return { reply: 'Here is a better plan!' };
    if (number === 3) lab.write('plan.md', edited);
    return refines(number === 3 ? [edit('twice.js', 'double.js')] : []);
  };
  const lab = await openLab(t, { roles: { 'plan refiner': refiner } });
  lab.write('plan.md', EXECPLAN);
  const refine = () => lab.improve.refine({ plan: 'plan.md' });

  const waiting = assertFields(await lab.settle(await refine()), { phase: 'waiting', reason: 'reply_invalid' });
  assert.equal(lab.read('plan.md'), EXECPLAN);
  assert.equal((await refine()).id, waiting.id);

  const run = assertFields(await lab.move(waiting, 'recover'), { outcome: 'STOPPED', reason: 'plan_edited' });
  assert.deepEqual(await lab.jobKeys(run), ['refiner-1', 'refiner-1-restated', 'refiner-2'], 'job keys never change');
  assert.equal(lab.read('plan.md'), edited);
  assert.equal(lab.read(run.savedAt), EXECPLAN.replace('twice.js', 'double.js'));
  assert.ok(run.detail.includes(run.savedAt));

  for (const _ of ['with a model', 'without']) {
    assertFields(await lab.settle(await refine()), { outcome: 'DONE', reason: 'skip', savedAt: null });
    assert.equal(lab.turns().length, 4);
  }

  const { workflow } = await temporalClient(t, lab);
  const fromTemporal = (plan) =>
    workflow.execute('refineExecPlan', {
      taskQueue: 'improve',
      workflowId: randomUUID(),
      args: [{ repository: lab.repo, plan }],
    });
  assertFields(await fromTemporal('plan.md'), { reason: 'skip' });
  await assert.rejects(fromTemporal(lab.write('../outside.md', EXECPLAN)), ({ cause }) =>
    /is outside/.test(cause.cause.message),
  );
  await assert.rejects(lab.improve.converge({ plan: 'plan.md' }), /is an ExecPlan/);
});
