import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { findQuote } from '../../dist/src/base/text/find-quote.js';
import { rank, withoutCycles } from '../../dist/src/features/planning/audit/rank.js';
import { vetterReply } from '../../dist/src/features/planning/audit/replies.js';
import { shareOut } from '../../dist/src/features/planning/audit/share-out.js';
import { readChoice, topFindings } from '../../dist/src/features/planning/choice.js';
import { repositoryPath } from '../../dist/src/features/planning/evidence.js';
import { contractFaults, readBackFaults, scopeFaults } from '../../dist/src/features/planning/writing/lint.js';
import { renderPlan } from '../../dist/src/features/planning/writing/render.js';
import { CATEGORIES, DEPTHS, parseAuditArguments } from '../../dist/src/model/audit-arguments.js';
import { readPlan } from '../../dist/src/plan/read.js';
import { draft, lead } from './plays.js';

const SEEDED = { seed: 17, numRuns: 200 };
const FRAME = {
  id: '004',
  base: 'ab12'.repeat(10),
  dependsOn: ['002'],
  runsAfter: ['003'],
  carried: [],
  cacheScope: 'worktree',
};

const menu = (...findings) => ({
  categories: CATEGORIES,
  findings: findings.map((given, index) => ({ ...lead(), number: index + 1, score: 9, needs: [], ...given })),
});

test('the words of an audit come in any order, case and usual spelling', () => {
  assert.deepEqual(parseAuditArguments([]), { depth: 'standard', categories: CATEGORIES, branch: false });
  assert.deepEqual(parseAuditArguments(['quick']).categories, ['bugs', 'tests', 'security']);
  assert.deepEqual(parseAuditArguments(['roadmap']).categories, ['direction']);
  assert.deepEqual(parseAuditArguments(['Tech', 'debt,performance', 'branch', 'DEEP']), {
    depth: 'deep',
    categories: ['perf', 'debt'],
    branch: true,
  });
  assert.throws(() => parseAuditArguments(['quick', 'deep']), /one effort/);
  assert.throws(() => parseAuditArguments(['secruity']), { name: 'Refusal' });
});

test('scouts stay within their number, and cover each category of each package once', () => {
  const given = [fc.constantFrom(...DEPTHS), fc.subarray([...CATEGORIES], { minLength: 1 }), fc.nat(20)];
  const covers = (depth, categories, count) => {
    const areas = Array.from({ length: count }, (_, index) => `package-${index}`);
    const beats = shareOut({ depth, categories }, areas, 500);
    assert.ok(beats.length <= { quick: 1, standard: 4, deep: 8 }[depth]);
    for (const area of areas.length ? areas : ['.']) {
      const theirs = beats.filter((beat) => !beat.areas.length || beat.areas.includes(area));
      assert.deepEqual(
        theirs.flatMap((beat) => beat.categories),
        categories,
      );
    }
  };
  fc.assert(fc.property(...given, covers), SEEDED);
  const scouts = (depth, files) => shareOut({ depth, categories: CATEGORIES }, [], files).length;
  assert.deepEqual([scouts('standard', 20), scouts('standard', 21), scouts('deep', 3)], [1, 4, 8]);
});

test('findings rank by impact over effort, less doubt and risk, and the effort sets the cut', () => {
  const findings = [
    lead({ title: 'option', category: 'direction' }),
    lead({ title: 'hunch', confidence: 'LOW' }),
    lead({ title: 'large', effort: 'L', impact: 'MEDIUM' }),
    lead({ title: 'risky', risk: 'HIGH' }),
    lead({ title: 'likely', confidence: 'MEDIUM' }),
    lead({ title: 'best' }),
  ];
  const titles = (depth) => rank(findings, depth).map(({ title }) => title);
  assert.deepEqual(titles('deep'), ['best', 'likely', 'risky', 'hunch', 'large', 'option']);
  assert.deepEqual(titles('standard'), ['best', 'likely', 'risky', 'large', 'option']);
  assert.deepEqual(titles('quick'), ['best', 'risky', 'large', 'option']);
  assert.equal(rank(Array(9).fill(lead()), 'quick').length, 6);
  assert.deepEqual(withoutCycles([[2, 1], [3, 0, 9], [1]]), [[2], [3], []]);
});

test('a vetter must rule on every lead, once', () => {
  const ruling = (number) => ({ ...lead(), number, verdict: 'KEEP', reason: '', betterEvidence: [], needs: [] });
  const accepts = (...numbers) => vetterReply(2).safeParse({ nonce: '', rulings: numbers.map(ruling) }).success;
  assert.deepEqual([accepts(2, 1), accepts(1), accepts(1, 1), accepts(1, 3)], [true, false, false, false]);
});

test('the default is the top three to five, without hunches, options or what failed before', () => {
  assert.deepEqual(topFindings(menu({}, {}, {}, {}, {}, {})), [1, 2, 3, 4, 5]);
  assert.deepEqual(topFindings(menu({}, {}, {}, { score: 4 })), [1, 2, 3]);
  assert.deepEqual(topFindings(menu({ triedBefore: true }, { confidence: 'LOW' }, {}, { category: 'direction' })), [3]);
  assert.deepEqual(topFindings({ ...menu({ category: 'direction' }), categories: ['direction'] }), [1]);
});

test('an answer gives findings in dependency order, or says what is wrong with it', () => {
  const four = menu({ needs: [3] }, {}, {}, {});
  const answers = { 1: [3, 1], ' #4, 2 and 2 ': [2, 4], '2 - 4': [2, 3, 4], ALL: [3, 1, 2, 4], none: [] };
  for (const [answer, numbers] of Object.entries(answers)) assert.deepEqual(readChoice(answer, four), { numbers });
  for (const answer of ['0', '5', '3-1', '1-999999999999', 'yes', ',', '1.5'])
    assert.ok(readChoice(answer, four).fault, answer);
  const isSound = (answer) => (readChoice(answer, four).numbers ?? []).every((number) => number >= 1 && number <= 4);
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom(...'0123459,- #x') }), isSound), SEEDED);
});

test('a quote is found however it is indented, nearest to its line, and never in part', () => {
  const text = 'if (a) {\n\tstop(a);\n}\nif (b) {\n\tstop(a); // why\n}\n';
  assert.deepEqual(findQuote(text, '  stop(a);', 9), { line: 5, quote: '\tstop(a);' });
  assert.deepEqual(findQuote(text, 'if (a) { stop(a); }', 4), { line: 1, quote: 'if (a) {\n\tstop(a);\n}' });
  for (const quote of ['stop(b);', 'if (a) { … }', 'stop.a.', '}', ' ']) assert.equal(findQuote(text, quote, 1), null);
  assert.equal(findQuote("say('a - b');", 'say(‘a – b’);').quote, "say('a - b');");
  const paths = ['./src//a.js', '/etc/passwd', 'a/../../b', '.git/config', '', 'a\nb'];
  assert.deepEqual(paths.map(repositoryPath), ['src/a.js', null, null, null, null, null]);
});

test('a rendered plan reads back as its draft', () => {
  const full = draft({
    setup: ['npm ci'],
    probes: [{ argv: ['node', '--version'], timeoutSeconds: 30 }],
    inScope: ['src/double.js', 'Makefile', 'app/[id]/my page.tsx', 'docs/', '.gitignore'].map((path) => ({
      path,
      action: 'create',
    })),
    checks: [
      { command: './scripts/verify --all', expect: 'EXIT_ZERO', text: null },
      { command: 'grep -rn "`old`" src/', expect: 'NO_OUTPUT', text: null },
      { command: 'node src/cli.js --version', expect: 'PRINTS', text: '2.1.0' },
    ],
    acceptance: ['The name reads well'],
  });
  assert.deepEqual([...readBackFaults(full, FRAME), ...contractFaults(full, 'package-lock.json')], []);
  const { plan } = readPlan(Buffer.from(renderPlan(full, FRAME)), 'plans/004-x.md');
  assert.deepEqual(
    plan.gates.map(({ expect }) => expect.kind),
    ['succeeds', 'nothing', 'prints'],
  );
  assert.deepEqual(
    [plan.title, plan.lane, plan.priority, plan.runsAfter, plan.scope.out, plan.environment.cacheScope, plan.problems],
    ['Make double multiply', 'economy', 1, ['003'], ['check.js'], 'worktree', []],
  );
});

test('code names what a draft lacks, and what a run would read otherwise', () => {
  const faults = (changes) => {
    const given = draft(changes);
    return [
      ...contractFaults(given, null),
      ...scopeFaults(given, ['src/double.js']),
      ...readBackFaults(given, FRAME),
    ].join();
  };
  assert.match(faults({ checks: [], stopConditions: [], excerpts: [] }), /`checks`.*`stopConditions`.*quotes none/);
  const printing = ['1 passing', 'PASS', 'ok'].map((text) => ({
    command: `npm test -- ${text}`,
    expect: 'PRINTS',
    text,
  }));
  assert.equal(faults({ checks: printing, acceptance: ['`npm test` passes'] }), '');
  assert.match(faults({ inScope: [{ path: '../x.js', action: 'create' }] }), /not a plain path/);
  assert.match(faults({ inScope: [{ path: 'src/triple.js', action: 'modify' }] }), /does not exist/);
  assert.match(faults({ probes: [{ argv: [], timeoutSeconds: 1 }] }), /environment block is invalid/);
  assert.match(contractFaults(draft(), 'yarn.lock').join(), /lacks the packages of yarn.lock/);
});
