import assert from 'node:assert/strict';
import { test } from 'node:test';
import { planIdOf, sameId } from '../../dist/src/plan/ids.js';
import { findCycle } from '../../dist/src/plan/order.js';
import { planWith, read, table } from './support.js';

const VALUES = [
  ['none', ''],
  ['—', ''],
  ['none (012 builds on this)', ''],
  ['None. Blocks: 011', ''],
  ['none; land after 004 to spare a conflict', '', '004'],
  ['001, 002 and 003', '001 002 003'],
  ['2, 3', '2 3'],
  ['plans 008–010', '008 009 010'],
  ['`plans/001-upgrade-to-19.md` + [002](002-b.md)', '001 002'],
  ['002 (adds the runner that 005 also uses)', '002'],
  ['001, 003 (soft)', '001', '003'],
  ['001 (hard) and 004 recommended', '001', '004'],
  ['001; soft: 002, 003', '001', '002 003'],
  ['004 (shared helper) nice-to-have', '', '004'],
  ['004 should go first. Either order works', '', '004'],
  ['001, 002. Any order is fine', '001 002'],
  ['001 — and 009 follows it', '001'],
  ['001, but must land before 009', '001'],
  ['commit `4211907`, React 19, zod 4.1, PR #12, 2 upstream fixes (2026-01-05)', ''],
];

for (const [value, hard, soft = ''] of VALUES) {
  test(`depends on: ${value}`, () => {
    const plan = planWith({ Status: `- **Depends on**: ${value}\n- **Effort**: 2` });
    assert.deepEqual([plan.dependsOn.join(' '), plan.runsAfter.join(' ')], [hard, soft]);
  });
}

test('fields are found in every layout', () => {
  const layouts = [
    '# T\n\n**Priority:** P2\n**Depends on:** 001, 002',
    '# T\n\nPriority: P2 · Depends on: 001, 002 · Effort: 3',
    '# T\n\n- **Priority**: P2\n- **Depends on**:\n  - 001\n  - 002',
    `# T\n\n${table(['Field', 'Value'], ['**Priority**', 'P2'], ['Depends on', '001, 002'])}`,
    `# T\n\n${table(['Priority', 'Effort', 'Depends on'], ['P2', 'S', '001, 002'])}`,
    '---\npriority: 2\ndepends_on: ["001", "002"]\n---\n# T',
    '---\npriority: medium\ndependsOn:\n  - 001\n  - 002\n---\n# T',
  ];
  for (const layout of layouts) {
    const { priority, dependsOn } = read(layout);
    assert.deepEqual([priority, dependsOn], [2, ['001', '002']], layout);
  }
});

test('only numbered plans have an id', () => {
  const names = {
    '012-retry.md': '012',
    'plans/12b_retry.MD': '12b',
    '009-dedupe-scanner-findings.md': '009',
    '009-findings.md': '009',
    '02-04-PLAN.md': null,
    '2026-01-05-retry.md': null,
    'README.md': null,
    '012-retry.txt': null,
  };
  for (const [name, id] of Object.entries(names)) assert.equal(planIdOf(name), id, name);
  assert.deepEqual([sameId('12', '012'), sameId('001', '0010'), sameId('12', '12b')], [true, false, false]);
});

test('a cycle is found and named', () => {
  const plans = (graph) => Object.entries(graph).map(([id, dependsOn]) => ({ id, dependsOn }));
  assert.deepEqual(findCycle(plans({ '001': ['2'], '002': ['003'], '003': ['002'] })), ['002', '003', '002']);
  assert.deepEqual(findCycle(plans({ '001': ['001'] })), ['001', '001']);
  assert.equal(findCycle(plans({ '001': ['002', '003'], '002': ['003'], '003': ['099'] })), null);
  assert.equal(findCycle(Array.from({ length: 20_000 }, (_, at) => ({ id: `${at}`, dependsOn: [`${at + 1}`] }))), null);
});
