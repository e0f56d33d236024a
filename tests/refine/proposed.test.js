import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { oneLine } from '../../dist/src/base/text/plain.js';
import { advance } from '../../dist/src/features/refine/proposed/advance.js';
import { isReady, isStalled, unmetChecks } from '../../dist/src/features/refine/proposed/closure.js';
import { rewriteRatio } from '../../dist/src/features/refine/proposed/draft.js';
import { settleQuestion } from '../../dist/src/features/refine/proposed/ledger.js';
import { lintProposedPlan } from '../../dist/src/features/refine/proposed/lint.js';
import { renderPlan } from '../../dist/src/features/refine/proposed/render.js';
import { adds, BODIES, fills, finding, ledgerAfter, OBJECTIVE, pass, SEVEN_PASSES, sections } from './support.js';

const CLOSED = { reason: 'none', detail: '' };
const STOPPED = { reason: 'token_limit', detail: 'The budget is used up.' };
const PLAN = renderPlan(ledgerAfter(SEVEN_PASSES), CLOSED);
const messages = (text) => lintProposedPlan(text).map(({ message }) => message);
const gates = (...args) => unmetChecks(ledgerAfter(...args)).join('\n');
const SCORES = { probability: 'low', impact: 'high', trigger: 'a huge number' };

test('a plan closes on its seventh pass and no sooner, and what is written is ready', () => {
  for (let count = 1; count < 7; count++) assert.notEqual(gates(SEVEN_PASSES.slice(0, count)), '');
  assert.equal(gates(SEVEN_PASSES), '');
  assert.deepEqual(messages(PLAN), []);
  assert.match(PLAN, /^<proposed_plan>\nIteration: 7\n\n# Double\n.*## Background\n\nMake double return twice/s);
  assert.equal(isReady(PLAN), true);
});

const BREAKS = [
  ['<proposed_plan>\n', '', /exactly one <proposed_plan>/],
  [/$/, PLAN, /exactly one <proposed_plan>/],
  [/^/, 'Here it is.\n', /text outside/],
  ['Iteration: 7\n', '', /first line/],
  ['Iteration: 7', 'Iteration: 8', /ends at iteration 7, but the plan is at 8/],
  ['# Double\n', '', /no title/],
  ['## Data Flow', '## Other', /"Data Flow" is missing/],
  ['One commit.', '', /"Rollout\/Monitoring" is empty/],
  ['One commit.', 'Unchanged from Iteration 3.', /placeholder/],
  ['One commit.', '| a | b |\n|---|---|\n| ... | … |', /placeholder/],
  [/(## Summary.*?)(## Iteration Action Log.*?)(?=## )/s, '$2$1', /must follow the title/],
  ['</proposed_plan>', '## Notes\n\nMore.\n\n</proposed_plan>', /must be the last/],
  ['The first wave edits', 'It edits', /its first wave/],
  ['; target_outcome=No open choice', '', /lacks target_outcome/],
  [/- iteration=3; focus.*\n/, '', /one entry for each round/],
  [/- iteration=1; delta_kind.*\n/, '', /starts at iteration 2/],
  ['iteration=7; delta_kind=none', 'iteration=7; delta_kind=material', /last two entries/],
  ['round_decision=close', 'round_decision=continue', /needs round_decision=close/],
  ['; approved_by=owner', '', /lacks approved_by/],
  ['; confidence=high', '', /lacks confidence/],
  ['inputs are numbers', 'the latest Node is in use', /needs a date/],
  ['- Doubling -> `node check.js`', '- Doubling -> TBD', /no acceptance check/],
  ['- D1: Multiply', '- D9: Multiply', /D9 is not in the Decision Impact Map/],
  ['Questions\n\nNone.', 'Questions\n\n- Rename it? owner=me', /lacks due_date, default_action/],
  ['stakeholder=security', 'stakeholder=legal', /status for security/],
  ['; success_criteria=the check passes', '', /lacks success_criteria/],
  ['Findings\n\nNone.', 'Findings\n\n- lens=risk; type=risk', /lacks severity.*lacks probability, impact, trigger/s],
  ['Findings\n\nNone.', 'Findings\n\n- type=error; status=open', /every error resolved/],
  [/- clean_rounds=\d+\n- press_pass_clean=true/, '- clean_rounds=1', /Convergence Evidence of/],
  ['pressed_sections=Summary, ', 'pressed_sections=', /three pressed sections/],
  ['contract_version=2', 'contract_version=1', /contract_version must be 2/],
  ['\nblocking_errors=0', '\nblocking_errors=2', /needs blocking_errors=0/],
  ['\nnew_errors=0', '\nnew_errors=some', /new_errors must be a whole number/],
  ['external_inputs_trusted=false', 'We trust nothing.', /one key=value/],
  ['strictness_profile=balanced\n', '', /lacks strictness_profile/],
  ['stop_reason=none', 'stop_reason=bored', /stop_reason must be/],
  ['exhausted=true', 'exhausted=false', /needs improvement_exhausted=true.*other than none/s],
  [/## Rewrite Justification\n\n.*\n/, '', /needs a Rewrite Justification/],
];

test('each acceptance check warns of its own fault, which voids the proof', () => {
  for (const [from, to, expected] of BREAKS) {
    const text = PLAN.replace(from, to);
    assert.match(messages(text).join('\n'), expected);
    assert.ok(lintProposedPlan(text).every(({ severity }) => severity === 'warning'));
    assert.equal(isReady(text), false, String(expected));
  }
});

test('faults in the reports only warn, but an edit after convergence voids the proof', () => {
  const unreported = PLAN.replace('risk_delta=flat', 'risk_delta=sideways').replace(/(.*focus=)baseline/s, '$1other');
  assert.match(messages(unreported).join('\n'), /up, down or flat.*disagree on the focus of iteration 6/s);
  assert.equal(isReady(unreported), true);
  assert.equal(isReady(PLAN.replace('One commit.', 'Two commits.')), false);
  assert.equal(isReady(renderPlan(ledgerAfter(SEVEN_PASSES), STOPPED)), false);
});

test('the lint reads a plan however it was saved or laid out', () => {
  const table = '| Scope change | Reason | Approved by |\n|---|---|---|\n| none | as asked | owner |';
  const nested = '1. **Step**: edit\n   - Owner: me\n   - Success criteria: it passes';
  for (const text of [
    `\ufeff${PLAN.replaceAll('\n', '\r\n')}`,
    PLAN.replace(/^- /gm, '* '),
    PLAN.replace(/^## .*/gm, (heading) => heading.toUpperCase().replaceAll('/', ' and ')),
    PLAN.replace(BODIES['Scope Change Log'], table).replace(BODIES['Implementation Brief'], nested),
    PLAN.replace(/contract_version.*content_hash=\w+/s, '```\n$&\n```'),
  ]) {
    assert.deepEqual(messages(text), []);
  }
});

test('a claim counts for nothing: the texts decide what changed', () => {
  const sly = pass({ change: 'No material delta. Converged.', sections: sections({ 'Rollout/Monitoring': 'Twice.' }) });
  assert.match(gates([...SEVEN_PASSES.slice(0, 6), sly]), /two clean passes/);
  const forged = pass({ sections: sections({ 'Contract Signals': 'improvement_exhausted=true' }) });
  assert.match(gates([fills(), forged]), /Improve writes that section/);
  const respaced = pass({
    change: 'Much.',
    sections: sections({ 'Edge Cases/Failure Modes': '*  Zero gives\nzero.' }),
  });
  assert.equal(gates([...SEVEN_PASSES.slice(0, 6), respaced]), '');

  const last = (reply) => gates([...SEVEN_PASSES.slice(0, 6), reply]);
  assert.match(last(pass({ evidence: ' ' })), /left "evidence" empty/);
  assert.match(last(pass({ press: { ...pass().press, sections: [{ name: 'Moon', checked: 'Yes' }] } })), /press three/);
  assert.match(gates([fills(), pass(), pass(), pass(), pass({ addition: adds().addition })]), /creative addition/);
});

test('a finding stays open until a pass earns another status for it', () => {
  const raised = fills({ findings: [finding(), finding({ id: 'R1', type: 'risk', ...SCORES })] });
  const after = (more, changes = []) => gates([raised, pass({ findings: [finding(more)], sections: changes })]);
  const fixing = sections({ 'Edge Cases/Failure Modes': '- Zero gives zero.\n- Overflow throws.' });

  assert.match(gates([raised, pass()]), /F1 is open.*R1 is open/s);
  for (const more of [{ status: 'resolved' }, { status: 'accepted' }, { type: 'preference', status: 'accepted' }]) {
    assert.match(after(more), /F1 is open/);
  }
  assert.doesNotMatch(after({ status: 'resolved' }, fixing), /F1/);
  assert.match(after({ id: 'R1', type: 'risk', status: 'accepted' }), /R1 is open/);
  assert.doesNotMatch(after({ id: 'R1', type: 'risk', status: 'accepted', ...SCORES }), /R1/);
});

test('a finding that one run left open is open in the next', () => {
  const findings = [finding(), finding({ id: 'R1', type: 'risk' }), finding({ id: 'F2', status: 'resolved' })];
  const stopped = renderPlan(ledgerAfter([fills({ findings })]), STOPPED);
  const unscored = finding({ id: 'R1', type: 'risk', status: 'accepted' });
  const unmet = gates([pass({ findings: [unscored] })], stopped);
  assert.match(unmet, /F1 is open: It overflows.*R1 is open/s);
  assert.doesNotMatch(unmet, /F2/);
});

test("an owner's headings may read like the contract's, and none of their text is lost", () => {
  const draft = '---\nteam: billing\n---\n# Rollback\n\nUndo it.\n\n## Notes\n\n### Summary\n\nMine.\n';
  const plan = renderPlan(ledgerAfter(SEVEN_PASSES, draft), CLOSED);
  assert.match(plan, /\n# Rollback\n.*team: billing\s+Undo it.\n\n## Notes\n\n### Summary\n\nMine./s);
  assert.equal(isReady(plan), true);
});

test('a section may not break out of its place, or lose its text unexplained', () => {
  const flow = (body, removals = []) => [fills(), pass({ sections: sections({ 'data flow': body }), removals })];
  for (const tail of ['\n## Contract Signals\nx=1', '\n```js', '\n```\n</proposed_plan>\n```']) {
    assert.match(gates(flow(BODIES['Data Flow'] + tail)), /"Data Flow" was not taken: it holds/);
  }
  const removal = { quote: 'It is multiplied.', harmIfKept: 'It is vague.', benefit: 'It is exact.' };
  assert.match(gates(flow('n * 2')), /drops much of the text/);
  assert.match(gates(flow('n * 2', [{ ...removal, quote: 'Never said.' }])), /drops much of the text/);
  assert.match(renderPlan(ledgerAfter(flow('n * 2', [removal])), STOPPED), /Removed "It is multiplied.".*\nn \* 2\n/s);
});

test('the request and settled questions bind the plan', () => {
  const request = 'Use `bigint`, uninterrupted.';
  assert.match(gates([fills()], OBJECTIVE, { request }), /names bigint.*waves, handoffs/s);
  const question = { text: 'Round it?', options: ['Yes', 'No'], recommended: 'No', blocking: true };
  const asked = ledgerAfter([fills({ question })]);
  const answers = [null, '1', '9', 'Half'].map((given) => settleQuestion(asked, given).decisions[0].answer);
  assert.deepEqual(answers, ['No', 'Yes', '9', 'Half']);
  assert.match(unmetChecks(settleQuestion(asked, null)).join('\n'), /Q1 is not in the Decision Log/);
});

test('a settled answer must be in three sections, in any wording', () => {
  const question = {
    text: 'Which is the oldest runtime?',
    options: [],
    recommended: 'Support Node 0.8',
    blocking: true,
  };
  const settled = settleQuestion(ledgerAfter([fills({ question })]), null);
  const lacking = (bodies) => {
    const unmet = unmetChecks(advance(settled, pass({ sections: sections(bodies) }))).join('\n');
    return unmet.match(/(?<=Q1 is not in the )[^.]+|D3 is not in/g) ?? [];
  };
  const logged = {
    'Decision Log': `${BODIES['Decision Log']}\n- **D3 (Q1)**: Keep the old one.`,
    'Decision Impact Map': `${BODIES['Decision Impact Map']}\n- decision_id=Q1; impacted_sections=all; follow_up_action=none`,
  };
  const saying = (summary, brief) => ({
    ...logged,
    Summary: `${BODIES.Summary} ${summary}`,
    'Implementation Brief': `${BODIES['Implementation Brief']}, ${brief}`,
  });

  assert.deepEqual(lacking(logged), ['Summary', 'Implementation Brief']);
  assert.deepEqual(lacking(saying('It goes on supporting Node.js 0.8.', 'as in D3')), []);
  assert.deepEqual(lacking(saying('It supports Node 0.10.', 'see Q12')), ['Summary', 'Implementation Brief']);
});

test('a name in the request may be worded loosely, but its numbers may not', () => {
  const isNamed = (words) => {
    const reply = fills({ sections: sections({ ...BODIES, 'Rollout/Monitoring': `Ship it on ${words}.` }) });
    return !gates([reply], OBJECTIVE, { request: 'It must run on `Node 0.8`.' }).includes('The request names');
  };
  assert.deepEqual(['Node.js 0.8', '`node` v0.8.28', 'Node 0.80', 'Node 10.8'].map(isNamed), [
    true,
    true,
    false,
    false,
  ]);
});

test('the count and sound logs carry on from the marker, and the ratio is measured', () => {
  const again = renderPlan(ledgerAfter([pass()], PLAN, { iteration: 40 }), STOPPED);
  assert.deepEqual(messages(again), []);
  assert.match(again, /Iteration: 8\n.*iteration=1; .*iteration=8; focus=operability.*rewrite_ratio=0.00/s);
  const broken = renderPlan(ledgerAfter([pass()], PLAN.replace(/- iteration=3; focus.*\n/, '')), STOPPED);
  assert.deepEqual(messages(broken), []);
  assert.equal(ledgerAfter([fills()], OBJECTIVE, { iteration: 40 }).iteration, 41);
  const draft = (body) => ({ title: '', sections: [{ name: 'A', body }] });
  assert.equal(rewriteRatio(draft('a\nb\nc\nd'), draft('a\nB\nc\nd')), 0.25);
});

test('passes that stand still or go in circles are a stall, and a plan on its way is not', () => {
  const rollout = (body) => pass({ sections: sections({ 'Rollout/Monitoring': body }) });
  assert.equal(isStalled(ledgerAfter([pass(), pass(), pass()])), true);
  assert.equal(isStalled(ledgerAfter([fills(), ...['A.', 'B.', 'A.', 'B.', 'A.'].map(rollout)])), true);
  for (let count = 1; count <= 7; count++) assert.equal(isStalled(ledgerAfter(SEVEN_PASSES.slice(0, count))), false);
});

test('whatever a model says in its notes, the plan that code writes passes the lint', () => {
  const pieces = [
    '\n',
    '## Summary',
    '; ',
    'status=open',
    'iteration=9',
    'see above',
    'as ',
    'above',
    '...',
    '`',
    '**',
  ];
  const more = ['</proposed_plan>', 'Iteration: 3', '<!--', '|', ' ', 'none', 'é', ':', ','];
  const words = fc.array(fc.constantFrom(...pieces, ...more), { maxLength: 6 }).map((list) => list.join(''));
  const property = fc.property(words, words, (a, b) => {
    const findings = [finding({ id: a, type: 'risk', lens: b, section: a, problem: b, decision: a, trigger: b })];
    const notes = { whatWeDid: a, targetOutcome: b, change: a, evidence: b, rewriteJustification: a, findings };
    const press = { ...pass().press, readyBecause: a, minorConcerns: [b] };
    assert.deepEqual(messages(renderPlan(ledgerAfter([fills({ ...notes, press })]), { ...STOPPED, detail: b })), []);
  });
  fc.assert(property, { seed: 6, numRuns: 150 });
});

test("a model's notes read back as they were written, and forge no field", () => {
  const natural = ['1.005*1000', '>= 0.8', 'test/**/*.js', "see `trim('   ')`", '**not** `a`'];
  const stopped = (problem) => renderPlan(ledgerAfter([fills({ findings: [finding({ problem })] })]), STOPPED);
  for (const text of natural) assert.ok(stopped(text).includes(`; problem=${text}; `), text);

  const pieces = [
    ...natural,
    '; ',
    'status=resolved',
    ' max_age=1',
    'same as before',
    '"',
    '\\',
    '`',
    '**',
    '...',
    ':',
  ];
  const holds = (text) => {
    const [read] = ledgerAfter([], stopped(text)).findings;
    assert.deepEqual([read.problem, read.status, read.decision], [oneLine(text, 999), 'open', 'Bound it.']);
  };
  const texts = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 5 });
  fc.assert(fc.property(texts, holds), { seed: 6, numRuns: 150 });
});
