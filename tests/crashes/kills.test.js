import assert from 'node:assert/strict';
import { test } from 'node:test';
import { followUpThroughKills } from './follow-ups.js';
import { MOMENTS, POINTS, runThroughKills, seeded, VICTIMS } from './scenario.js';

// A fixed sample of the matrix. `npm run bench:crashes` runs all of it.
test('a run ends the same whenever the worker and the server are killed', async (t) => {
  const random = seeded(20_260);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const chosen = [
    { point: 'executor', moment: 'during', victim: 'both' },
    { point: 'checkpoint', moment: 'after', victim: 'worker' },
  ];
  const others = Object.keys(POINTS).filter((point) => !chosen.some((kill) => kill.point === point));
  const sampled = [others.slice(0, 6), others.slice(6)].map((points) => ({
    point: pick(points),
    moment: pick(MOMENTS),
    victim: pick(VICTIMS),
  }));

  assert.equal((await runThroughKills(t, [...chosen, ...sampled], random)).length, 4);
});

test('so do a recheck, an amendment, a review and a landing', async (t) => {
  const kills = {
    recheck: [{ point: 'checkpoint', moment: 'after', victim: 'worker' }],
    amend: [{ point: 'executor', moment: 'during', victim: 'both' }],
    review: [{ point: 'advisor 1', moment: 'during', victim: 'worker' }],
    land: [{ point: 'move', moment: 'after', victim: 'worker' }],
  };

  assert.equal((await followUpThroughKills(t, kills, seeded(12))).length, 4);
});
