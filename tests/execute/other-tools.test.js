import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, works } from '../support/plays.js';

const FOLDER = 'openspec/changes/fix-double';
const LIST = `${FOLDER}/tasks.md`;
const TASKS = [
  '## 1. Baseline',
  '- [ ] 1.1 Look at the page',
  '## 2. Code',
  '- [ ] 2.1 Make it double',
  '- [ ] 2.2 Run `node check.js`',
  '## 3. Manual',
  '- [ ] 3.1 Describe it',
  '## 4. Last look',
  '- [ ] 4.1 Run `node check.js` again',
  '',
].join('\r\n');
const tick = (...numbers) => `perl -pi -e 's/\\[ \\] (${numbers.join('|')})/[x] $1/' ${LIST}`;

async function openChange(t, executor) {
  const lab = await openLab(t, { roles: { executor } });
  lab.write(LIST, TASKS);
  lab.write(`${FOLDER}/proposal.md`, 'Herons are counted wrongly.\n');
  lab.commit();
  return lab;
}

test('a folder is one plan, of whose list only the ticks land, and it is never run twice', async (t) => {
  const plays = [
    works(tick('2.1')),
    works(
      FIX,
      tick('2.2', '3.1', '4.1'),
      `perl -ni -e 'print unless /1.1/' ${LIST}`,
      `echo More. >> ${FOLDER}/proposal.md`,
    ),
  ];
  const lab = await openChange(t, ({ number }) => plays[number - 1]);
  assert.equal((await lab.improve.init({ run: false })).config.plans, 'openspec/changes');
  lab.config({ plans: 'openspec/changes' });

  const run = assertFields(await lab.run({ plans: ['fix-double'] }), { outcome: 'APPROVE' });

  assert.match(run.rounds[0].findings[0].problem, /only ticks boxes/);
  assert.match(run.attention.map(({ text }) => text).join(), /not ticked: 1\.1 Look at the page/);
  for (const { prompt } of lab.turns().toSpliced(1, 1)) assert.match(prompt, /Make it double.*Herons/s);
  await lab.settle(await lab.improve.land({ ids: ['fix-double'] }));
  assert.equal(lab.read(LIST), TASKS.replace(/\[ \] (?!1)/g, '[x] '));
  for (const parts of [false, true]) assert.deepEqual((await lab.improve.dryRun({ parts })).waves, []);
});

test('parts are reviewed one by one, a stopped one holds up only the later ones, and empty ones leave no commit', async (t) => {
  const stops = { reply: { ...works().reply, status: 'STOPPED', stoppedBecause: 'In which file?' } };
  const plays = [
    works(),
    works(FIX, tick('2.1', '2.2')),
    stops,
    works('echo Doubles. > USAGE.md', tick('3.1')),
    works(),
  ];
  const lab = await openChange(t, ({ number }) => plays[number - 1]);
  const start = lab.git('rev-parse', 'HEAD');

  const first = await lab.run({ plans: [FOLDER], parts: true });
  assert.deepEqual(
    first.runs.map(({ plan, outcome }) => `${plan.id} ${outcome}`),
    ['fix-double.1 APPROVE', 'fix-double.2 APPROVE', 'fix-double.3 STOPPED', 'fix-double.4 SKIPPED'],
  );
  assert.match(lab.turns('executor')[1].prompt, /Describe it.*only part 2 of 4.*<part-\w+>\n## 2\. Code[^#]*<\/part/s);

  assertFields(await lab.settle(await lab.improve.answer('fix-double.3', 'In USAGE.md.')), { outcome: 'APPROVE' });
  const second = assertFields(await lab.run({ plans: [FOLDER], parts: true }), { outcome: 'APPROVE' });
  assert.equal(lab.turns('executor').length, plays.length);
  assert.equal((await lab.improve.status('fix-double')).id, second.id);

  assertFields(await lab.settle(await lab.improve.land({ ids: ['fix-double'] })), { outcome: 'DONE' });
  assert.deepEqual(lab.git('log', '--format=%s', `${start}..`).split('\n'), ['Manual', 'Code']);
  for (const commit of ['HEAD', 'HEAD~']) assertFields(await lab.improve.verify({ commit }), { verified: true });
  assert.deepEqual((await lab.improve.dryRun({ plans: [FOLDER], parts: true })).waves, []);
  assert.deepEqual((await lab.improve.clean({ dryRun: true })).keep, []);
});
