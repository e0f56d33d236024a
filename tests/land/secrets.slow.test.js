import assert from 'node:assert/strict';
import { test } from 'node:test';
import { NEEDS_GH } from '../support/gh.js';
import { openGitHub } from '../support/github.js';
import { assertFields, eventually } from '../support/lab.js';
import { PLAN, works } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';
import { openBacklog, states } from './support.js';

const token = (letter) => `ghp_${`${letter}1B2`.repeat(9)}`;

test('each new token waits for a yes of its own before it is pushed', NEEDS_GH, async (t) => {
  let line = token('a');
  const plays = { '001': () => works(`echo ${line} >> 001.txt`) };
  const lab = await openBacklog(t, { '001': { fields: '- **Category**: security' } }, { plays });
  const hub = await openGitHub(t, lab, { isPrivate: false });
  const client = await temporalClient(t, lab);
  const pushed = () => hub.git('show', `${hub.pulls()[0].head}:001.txt`).split('\n');
  lab.config({ watchSeconds: 1 });

  await t.test("neither a yes to its plan nor a bare Signal is one, and the owner's is", async () => {
    const run = await lab.run({ plans: [PLAN], pr: true });
    const weakness = await lab.settle({ id: run.landing });
    assert.match(weakness.detail, /may describe a weakness/);

    const asking = assertFields(await lab.move(weakness, 'approve'), { reason: 'sensitive_change' });
    assert.match(asking.detail, /^Plan 001: it adds what looks like a credential, in 001\.txt:1 \(GitHub token\)\./);
    await client.workflow.getHandle(asking.id).signal('approve');
    const still = assertFields(await lab.settle({ ...asking, revision: asking.revision + 1 }), { phase: 'waiting' });
    assert.equal(hub.git('branch', '--list', 'improve/*'), '');

    assertFields(await lab.move(still, 'approve'), { outcome: 'DONE' });
    assert.deepEqual(pushed(), [token('a')]);
    assert.doesNotMatch(hub.pulls()[0].body + JSON.stringify(still), /a1B2/);
  });

  await t.test('one that the remote has is not asked about again', async () => {
    await lab.settle(await lab.improve.amend('001', 'Once more.'));

    assert.deepEqual(states(await lab.land('001', { pr: true, watch: true })), { '001': 'updated' });
  });

  await t.test("a watcher's amendment waits too, and a no keeps it here", async () => {
    line = token('b');
    hub.statuses[hub.git('rev-parse', hub.pulls()[0].head)] = [
      { context: 'ci', state: 'failure', description: 'Red.' },
    ];

    const asking = await eventually('the question', async () =>
      (await lab.improve.overview()).needsYou.find(({ reason }) => reason === 'sensitive_change'),
    );

    assert.match(asking.detail, /001\.txt:3 \(GitHub token\)\./);
    const ended = assertFields(await lab.move(asking, 'reject'), { reason: 'not_landed' });
    assert.match(ended.next, /^improve land .* --pr$/);
    assert.deepEqual(pushed(), [token('a'), token('a')]);
  });
});

test('a secret that only an unpushed commit has is never pushed, until it is taken out', NEEDS_GH, async (t) => {
  let content = 'private-platypus-7';
  const lab = await openBacklog(t, { '001': {} }, { plays: { '001': () => works(`echo ${content} > 001.txt`) } });
  lab.write('.worktreeinclude', '.env\n');
  lab.commit();
  const hub = await openGitHub(t, lab);
  lab.write('notes.txt', content);
  lab.commit();
  await lab.run();
  lab.write('api/.env', `SMTP_PASSWORD=${content}\n`);

  const refused = assertFields(await lab.land('001', { pr: true }), { reason: 'not_landed' });
  assert.match(refused.detail, /001\.txt:1 holds the value of SMTP_PASSWORD in api\/\.env\..*improve amend/);

  content = 'made-up';
  await lab.settle(await lab.improve.amend('001', 'Take out private-platypus-7.'));
  assertFields(await lab.land('001', { pr: true }), { outcome: 'DONE' });
  assert.doesNotMatch(hub.git('log', '--all', '--patch') + hub.pulls()[0].body, /platypus/);
});
