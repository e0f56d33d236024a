import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { planOf, works } from '../support/plays.js';

test('the morning', async (t) => {
  const hold = latch();
  const executor = async (turn) => {
    if (planOf(turn) === '005') await hold.released;
    return works(`echo made ${planOf(turn)} | tee ${planOf(turn)}`);
  };
  const lab = await openLab(t, { roles: { executor } });
  lab.write('.git/info/exclude', 'plans/\n');
  const plan = (id, gate = `test -f ${id}`) => lab.plan({ id, scope: [id], done: [`\`${gate}\` exits 0`] });
  const [landed, ready, blocked, held] = await Promise.all([
    lab.run({ plans: [plan('001')] }),
    lab.run({ plans: [plan('002')] }),
    lab.run({ plans: [plan('003', 'test -f other')] }),
    lab.run({ plans: [plan('004')], hold: true }),
  ]);
  lab.git('merge', '--squash', landed.branch);
  lab.commit();
  const working = await lab.improve.execute({ plans: [plan('005')] });
  await eventually('its executor', () => lab.turns('executor').some((turn) => planOf(turn) === '005'));

  await t.test('status groups this repository, with causes and next steps', async () => {
    const { stdout } = await lab.cli(['status']);
    const groups = stdout
      .split('\n\n')
      .map((group) => [group.split('\n')[0], ...(group.match(/^\d{3}/gm) ?? []).sort()]);
    assert.deepEqual(groups.slice(0, 4), [
      ['Needs you (2)', '003', '004'],
      ['Ready to land (1)', '002'],
      ['Working (1)', '005'],
      ['Landed (1)', '001'],
    ]);
    assert.match(
      stdout,
      new RegExp(`BLOCK: failed gate.*\n.*test -f other.*\n.*Worktree.*\n.*improve recheck ${blocked.id}`),
    );
    assert.ok(stdout.includes(`improve land ${ready.id}`));

    lab.write('plans/README.md', '| Plan | Status |\n|---|---|\n| 003 | REJECTED |\n');
    assert.deepEqual(
      (await lab.improve.overview()).needsYou.map(({ id }) => id),
      [held.id],
    );
    assert.match((await lab.cli(['status', '--all'])).stdout, new RegExp(`The rest.*^${blocked.id}`, 'ms'));
  });

  await t.test('a prefix means this repository, and an action never guesses', async () => {
    assert.equal((await lab.improve.status('00')).id, working.id);
    assert.equal((await lab.cli(['status', '002', '--json'], { cwd: join(ready.worktree, 'src') })).json.id, ready.id);
    await assert.rejects(lab.improve.cancel('00'), /00 could be/);
    await assert.rejects(lab.improve.continue(), /Name one of/);

    const { code, stdout } = await lab.cli(['continue', '004']);
    assert.deepEqual([code, stdout.match(/improve (approve|revise|recheck|reject)/g).length], [3, 4]);
    assertFields(await lab.move({ id: '00' }, 'reject'), { id: held.id, reason: 'rejected' });
  });

  await t.test('logs --follow shows each line once, to the end', async () => {
    const followed = lab.cli(['logs', '--follow']);
    setTimeout(hold.release, 1500);
    const { stdout } = await followed;
    assert.deepEqual(stdout.match(/^ {2}made 005$/gm), ['  made 005']);
    assert.match(stdout, /executor.*critic.*APPROVE$/s);
    assert.equal((await lab.cli(['diff', '--stat'])).stdout, '005     +1  -0\n1 file  +1  -0');
  });

  await t.test("a plan's number means that plan, however it is spelled", async () => {
    const lettered = await lab.run({ plans: [plan('002a')] });
    const found = async (id) => (await lab.improve.status(id)).id;
    assert.deepEqual(await Promise.all(['2', '002', '2a'].map(found)), [ready.id, ready.id, lettered.id]);
  });

  await t.test('the help begins with a day, and wrong guesses lead on', async () => {
    const commands = async (...args) =>
      (await lab.cli(args)).stdout.match(/^ {2}[a-z][a-z-]+(?= {2})/gm).map((name) => name.trim());
    const first = await commands('--help');
    assert.deepEqual([first[0], first.length <= 11, first.includes('repair')], ['init', true, false]);
    assert.ok((await commands('help', 'all')).includes('repair'));
    for (const [guess, right] of Object.entries({
      retry: 'recheck',
      merge: 'integrate',
      pr: 'land',
      list: 'status',
    })) {
      const { code, stderr } = await lab.cli([guess, '001']);
      assert.deepEqual([code, stderr.includes(`improve ${right}`)], [2, true]);
    }
  });
});
