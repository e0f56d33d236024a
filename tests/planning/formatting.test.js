import assert from 'node:assert/strict';
import { test } from 'node:test';
import { format } from 'prettier';
import { assertFields, openLab } from '../support/lab.js';
import { LOOP } from './plays.js';

test("what init and the planner write passes Prettier's defaults, in one folder", async (t) => {
  const lab = await openLab(t, { roles: LOOP });
  lab.write('package.json', JSON.stringify({ scripts: { test: 'node -v', lint: 'node -v' } }));
  lab.commit();

  const { written } = await lab.improve.init({ run: false });
  lab.config({});
  const planned = assertFields(await lab.settle(await lab.improve.plan({ description: 'Make it double.' })), {
    outcome: 'DONE',
  });
  lab.git('clean', '-f', 'improve.json');
  await lab.improve.init({ run: false });

  assert.match(planned.plans[0].path, /^plans\/001-/);
  for (const filepath of [...written, 'plans/README.md', planned.plans[0].path]) {
    assert.equal(lab.read(filepath), await format(lab.read(filepath), { filepath }), filepath);
  }
});
