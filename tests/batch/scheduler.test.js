import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { arrange } from '../../dist/src/features/batch/arrange.js';
import { skipTheRest, startable, waves } from '../../dist/src/features/batch/scheduler.js';

const usageOf = (inputTokens) => ({ inputTokens, cachedInputTokens: 0, outputTokens: 0 });

/** Plans are keyed by position. Each needs some earlier ones, follows any, touches some files, and has a fate. */
const backlogs = fc
  .array(
    fc.record({
      needs: fc.array(fc.nat(), { maxLength: 2 }),
      follows: fc.array(fc.nat(), { maxLength: 1 }),
      files: fc.subarray(['a', 'b', 'c', 'd', 'e', 'f'], { maxLength: 2 }),
      priority: fc.option(fc.nat(3)),
      fate: fc.constantFrom('approved', 'approved', 'approved', 'failed', 'waiting'),
      cost: fc.nat(500),
    }),
    { minLength: 1, maxLength: 14 },
  )
  .map((plans) =>
    plans.map((plan, key) => ({
      ...plan,
      key,
      willRun: true,
      needs: key ? plan.needs.map((pick) => pick % key) : [],
      follows: plan.follows.map((pick) => pick % plans.length),
    })),
  );

const overlap = (plans) => (a, b) => plans[a].files.some((file) => plans[b].files.includes(file));

function entriesOf(plans) {
  const blank = { state: 'pending', own: false, tip: null, outage: null, usage: usageOf(0), budget: null };
  return arrange(plans, overlap(plans)).map((placed) => ({ ...blank, ...placed, run: String(placed.key) }));
}

/** Runs a batch to its end, finishing runs in the order that `picks` gives. `holds` is what each run's base has. */
function simulate(plans, jobs, budget, picks, onStart) {
  const entries = entriesOf(plans);
  const holds = new Map();
  for (let step = 0; ; step++) {
    for (const { index, tips, budget: share } of startable(entries, jobs, budget)) {
      const entry = entries[index];
      holds.set(entry.key, new Set(tips.flatMap((tip) => [Number(tip), ...holds.get(Number(tip))])));
      onStart?.(entry, entries, holds.get(entry.key));
      Object.assign(entry, { state: 'working', own: true, budget: share });
    }
    const working = entries.filter(({ state }) => state === 'working');
    assert.ok(working.length <= jobs);
    if (!working.length) return skipTheRest(entries);
    const ending = working[picks[step % picks.length] % working.length];
    const { fate, cost } = plans[ending.key];
    Object.assign(ending, {
      state: fate,
      tip: fate === 'approved' ? ending.run : null,
      usage: usageOf(Math.min(cost, ending.budget ?? cost)),
    });
  }
}

const picks = fc.array(fc.nat(), { minLength: 1, maxLength: 14 });
const jobs = fc.integer({ min: 1, max: 4 });
const check = (...args) => fc.assert(fc.property(...args), { seed: 5, numRuns: 1000 });

test('a plan starts on its dependencies and on every overlapping plan that passed, and never beside one', () => {
  check(backlogs, jobs, picks, (plans, limit, order) => {
    simulate(plans, limit, null, order, ({ key }, entries, base) => {
      for (const need of plans[key].needs) assert.ok(base.has(need));
      for (const other of entries.filter((entry) => entry.key !== key && overlap(plans)(key, entry.key))) {
        assert.notEqual(other.state, 'working');
        if (other.state === 'approved') assert.ok(base.has(other.key));
      }
    });
  });
});

test('a plan is skipped exactly when a dependency did not pass', () => {
  check(backlogs, jobs, picks, (plans, limit, order) => {
    const ended = simulate(plans, limit, null, order);
    const passed = (key) => ended.find((entry) => entry.key === key).state === 'approved';
    for (const { key, state, reason } of ended) {
      const expected = plans[key].needs.every(passed)
        ? [plans[key].fate, undefined]
        : ['skipped', 'dependency_not_approved'];
      assert.deepEqual([state, reason], expected);
    }
  });
});

test('runs that keep to their shares keep to the budget, and it halts the batch only when spent', () => {
  check(backlogs, jobs, picks, fc.integer({ min: 1, max: 3000 }), (plans, limit, order, budget) => {
    const ended = simulate(plans, limit, budget, order);
    const spent = ended.reduce((sum, { usage }) => sum + usage.inputTokens, 0);
    assert.ok(spent <= budget);
    if (ended.some(({ reason }) => reason === 'token_budget_exhausted')) assert.ok(budget - spent < limit);
  });
});

const plan = (key, fields) => ({ key, willRun: true, needs: [], follows: [], files: [], priority: null, ...fields });

test('dependencies come first, then priority, and a soft dependency only orders', () => {
  const plans = [
    plan(0),
    plan(1, { priority: 0, needs: [0] }),
    plan(2, { priority: 1 }),
    plan(3, { priority: 0, follows: [1] }),
  ];
  const keys = (limit) => waves(entriesOf(plans), limit).map((wave) => wave.map(({ key }) => key));
  assert.deepEqual(keys(1), [[2], [0], [1], [3]]);
  assert.deepEqual(keys(4), [[2, 0], [1], [3]]);
});

test('plans on one file make a chain, not a web', () => {
  const entries = entriesOf(Array.from({ length: 50 }, (_, key) => plan(key, { files: ['a'] })));
  assert.equal(entries.flatMap(({ stacksOn }) => stacksOn).length, 49);
});
