// The canned model of the demo's audit. One scout's lead is real and one is invented, for code to throw out.
import { readFileSync } from 'node:fs';
import { packagePath } from '../../base/package.js';
import { APPROVAL, edit } from './script.js';
import type { ModelTurn, Play } from './scripted-model.js';

const FILES = ['src/format.js', 'test/format.test.js'];
const RATING = { impact: 'HIGH', effort: 'S', risk: 'LOW', confidence: 'HIGH' };
const TRY_IT = `node -p "require('./src/format.js').formatCents(105)"`;
const UNPADDED = {
  file: 'src/format.js',
  line: 2,
  quote: readFileSync(packagePath('examples/demo/repository/src/format.js'), 'utf8').split('\n')[1],
};

const SURVEY = {
  summary: 'A small library for amounts of money, kept as whole cents.',
  areas: [{ path: 'src', purpose: 'The library' }],
  hotspots: ['src/format.js: every amount is shown through it'],
  setup: [],
  gates: [{ command: 'node --test', appliesTo: 'Every change' }],
  conventions: ['CommonJS, with tests for node:test in test/'],
  tradeoffs: [],
};

const LEADS = [
  {
    title: 'formatCents drops a leading zero',
    evidence: [UNPADDED],
    consequence: '105 cents is shown as "1.5", which reads as 45 cents more than it is.',
    fix: 'Pad the cents to two digits.',
  },
  {
    title: 'Amounts are parsed with eval',
    evidence: [{ file: 'src/format.js', line: 1, quote: 'const amount = eval(text);' }],
    consequence: 'Any text could run as code.',
    fix: 'Use Number.',
  },
].map((lead) => ({ ...lead, ...RATING, category: 'bugs', exposesSecret: false }));

const RULING = {
  number: 1,
  ...RATING,
  verdict: 'KEEP',
  reason: 'formatCents(105) prints 1.5.',
  betterEvidence: [],
  needs: [],
};

const PLAN = {
  title: 'Pad cents to two digits',
  ...{ category: 'bugs', priority: 'P1', effort: 'S', risk: 'LOW', sensitive: false },
  lane: 'economy',
  laneReason: 'One expression changes, and a test covers it.',
  why: '`formatCents(105)` returns "1.5". It should return "1.05".',
  excerpts: [{ ...UNPADDED, note: 'The remainder is not padded.' }],
  conventions: SURVEY.conventions,
  ...{ setup: [], launcher: ['env'], probes: [], outOfScope: [], acceptance: [], departures: [] },
  inScope: FILES.map((path) => ({ path, action: 'modify' })),
  steps: [
    { title: 'Test it', change: 'Assert that 105 cents is "1.05".', code: null, verify: 'The new assertion fails.' },
    {
      title: 'Pad',
      change: 'Pad the remainder with zeros to two digits.',
      code: null,
      verify: '`node --test` exits 0.',
    },
  ],
  testPlan: 'In `test/format.test.js`, assert that 105 cents is "1.05".',
  checks: [
    { command: 'node --test', expect: 'EXIT_ZERO', text: null },
    { command: TRY_IT, expect: 'PRINTS', text: '1.05' },
  ],
  maintenance: 'Negative amounts are not covered.',
  stopConditions: ['A caller relies on the unpadded form.'],
};

export function auditScript({ role }: ModelTurn): Play {
  const plays: Record<string, Play> = {
    surveyor: { commands: ['git ls-files'], reply: SURVEY },
    'audit scout': { commands: ['cat src/format.js'], reply: { findings: LEADS, notAudited: [] } },
    vetter: { commands: [TRY_IT], reply: { rulings: [RULING] } },
    planner: { commands: ['cat test/format.test.js'], reply: { blocked: null, plan: PLAN } },
    executor: edit('padding', FILES),
  };
  return plays[role] ?? { commands: [TRY_IT], reply: APPROVAL };
}
