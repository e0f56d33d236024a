import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lintProposedPlan } from '../../dist/src/features/refine/proposed/lint.js';
import { assertFields, eventually, openLab } from '../support/lab.js';
import { historyText, temporalClient } from '../support/temporal.js';
import { adds, deciding, fills, OBJECTIVE, pass, SECRET, sections } from './support.js';

const QUESTION = {
  text: 'Round the result?',
  options: ['Round it', 'Leave it'],
  recommended: 'Leave it',
  blocking: false,
};

async function labWith(t, replies) {
  const lab = await openLab(t, { roles: { 'plan converger': ({ number }) => ({ reply: replies[number - 1] }) } });
  lab.write('plan.md', OBJECTIVE);
  lab.converge = async (request) => lab.settle(await lab.improve.converge({ plan: 'plan.md', ...request }));
  lab.asking = () =>
    eventually('the question', async () =>
      (await lab.improve.list()).find(({ repository, reason }) => repository === lab.repo && reason === 'question'),
    );
  return lab;
}

test('a draft converges past one question and a false claim, and is then ready with no model', async (t) => {
  const sly = { change: 'None: converged.', sections: sections({ 'Rollout/Monitoring': `Ship with ${SECRET}.` }) };
  const lab = await labWith(t, [
    fills({ question: QUESTION }),
    pass({ sections: deciding('Q1'), question: { ...QUESTION, text: 'Rename it?', recommended: 'Keep the name' } }),
    pass({ sections: deciding('Q1', 'Q2') }),
    pass(),
    adds('Q1', 'Q2'),
    pass(sly),
    pass(),
    pass(),
  ]);

  const command = lab.cli(['refine', '--converge', 'plan.md']);
  const { id } = await lab.asking();
  assert.match((await lab.cli(['status', id])).stdout, /Round the result\?.*2\. Leave it.*improve answer/s);
  await lab.improve.move(id, 'answer', { text: '1' });
  const { code, stdout, stderr } = await command;

  assert.equal(code, 0, stdout + stderr);
  assert.match(
    stderr,
    new RegExp(`Round the result\\?\n  1. Round it.*improve answer ${id}.*Converged at iteration 8`, 's'),
  );
  const plan = lab.read('plan.md');
  assert.equal(`${stdout}\n`, plan);
  assert.deepEqual(lintProposedPlan(plan), []);
  assert.match(plan, /Q1, by the owner: Round the result\? Round it\n- Q2, by default: Rename it\? Keep the name/);
  assert.match(plan, /iteration=6; delta_kind=material.*Ship with \[redacted\].*improvement_exhausted=true/s);
  assert.match(lab.turns()[1].prompt, /lens is the architecture.*Q1: Round the result\? Round it/s);
  assert.deepEqual(
    lab.turns().flatMap(({ prompt, number }) => (/makes its one creative addition/.test(prompt) ? [number] : [])),
    [5],
  );

  const history = await historyText(await temporalClient(t, lab), id);
  assert.doesNotMatch(history, /openConvergence/, 'the passes went on in a fresh history');
  assert.ok(!history.includes(SECRET));

  assertFields(await lab.cli(['refine', '--converge', 'plan.md']), { code: 0, stdout: 'Plan is ready.' });
  assert.equal(lab.turns().length, 8);
});

test('a question takes its default at the deadline, and each limit ends with an honest plan', async (t) => {
  const broken = pass({ sections: sections({ 'Rollout/Monitoring': 'See above.' }) });
  const lab = await labWith(t, [fills({ question: QUESTION }), broken, pass()]);

  const run = await lab.converge({ budget: 2200, answerWithin: 0.002 });

  assertFields(run, { outcome: 'STOPPED', reason: 'token_limit', question: { ...QUESTION, answer: 'Leave it' } });
  assert.deepEqual(await lab.jobKeys(run), ['pass-1-1', 'pass-2-2'], 'job keys never change');
  const plan = lab.read('plan.md');
  assert.deepEqual(lintProposedPlan(plan), []);
  assert.match(plan, /Iteration: 1\n.*Q1, by default.*One commit.*exhausted=false\nstop_reason=token_limit/s);

  // The flag alone is no proof, so a pass is made.
  lab.write('plan.md', plan.replace('exhausted=false\nstop_reason=token_limit', 'exhausted=true\nstop_reason=none'));
  const turns = lab.turns().length;
  assertFields(await lab.converge({ timeLimit: 0.0001 }), { outcome: 'STOPPED', reason: 'time_limit', iteration: 2 });
  assert.equal(lab.turns().length, turns + 1);
  assert.match(lab.read('plan.md'), /Iteration: 2\n.*exhausted=false\nstop_reason=time_limit/s);
});

test('malformed replies and cancelling leave the file alone, and keep the draft', async (t) => {
  const lab = await labWith(t, [
    pass(),
    'Converged!',
    'Yes!',
    { converged: true },
    { converged: true },
    fills({ question: QUESTION }),
  ]);

  const failed = assertFields(await lab.converge({ unattended: true }), { reason: 'tool_limit', iteration: 1 });
  assert.match(failed.detail, /wrong shape.*No pass met the contract's form/);

  await lab.improve.converge({ plan: 'plan.md' });
  const cancelled = await lab.improve.cancel((await lab.asking()).id);
  assert.match(lab.read(cancelled.savedAt), /One commit.*stop_reason=user_requested/s);
  assert.equal(lab.read('plan.md'), OBJECTIVE);
});
