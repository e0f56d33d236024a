// What the scripted model answers in each of the advisor's roles, about the lab's repository and its one bug.

const RATING = { impact: 'HIGH', effort: 'S', risk: 'LOW', confidence: 'HIGH' };

export const BUG = { file: 'src/double.js', line: 1, quote: 'exports.double = (n) => n + 2;' };
export const CHECK = { file: 'check.js', line: 1, quote: '.double(5), 10)' };

/** One audit that ends in one commit. The lab's own executor and reviewers do the rest. */
export const LOOP = {
  surveyor: () => surveys(),
  'audit scout': () => finds(lead()),
  vetter: (turn) => vets(turn),
  planner: () => drafts(),
};

export function surveys(changes = {}) {
  const reply = {
    summary: 'A library that doubles numbers.',
    areas: [{ path: 'src', purpose: 'The library' }],
    hotspots: ['src/double.js: all callers use it'],
    setup: [],
    gates: [{ command: 'node check.js', appliesTo: 'Every change' }],
    conventions: ['CommonJS, as in src/double.js'],
    tradeoffs: [],
  };
  return { reply: { ...reply, ...changes } };
}

export function lead(changes = {}) {
  return {
    title: 'double adds two instead of doubling',
    category: 'bugs',
    evidence: [BUG],
    consequence: 'Every caller gets a wrong result, except for 2.',
    fix: 'Multiply.',
    ...RATING,
    exposesSecret: false,
    ...changes,
  };
}

export function finds(...findings) {
  return { reply: { findings, notAudited: [] } };
}

/** Keeps every lead as its scout rated it, except where `rule` says otherwise. */
export function vets(turn, rule = () => ({})) {
  const rulings = quoted(turn, 'leads').map((found) => {
    const { number, impact, effort, risk, confidence } = found;
    const usual = { verdict: 'KEEP', reason: 'Confirmed.', betterEvidence: [], needs: [] };
    return { number, impact, effort, risk, confidence, ...usual, ...rule(found) };
  });
  return { reply: { rulings } };
}

export function drafts(changes = {}) {
  return { reply: { blocked: null, plan: draft(changes) } };
}

export function draft(changes = {}) {
  return {
    title: 'Make double multiply',
    category: 'bugs',
    priority: 'P1',
    effort: 'S',
    risk: 'LOW',
    lane: 'economy',
    laneReason: 'One operator changes, and a check covers it.',
    sensitive: false,
    why: '`double(5)` returns 7. It should return 10.',
    excerpts: [{ ...BUG, note: 'It adds.' }],
    conventions: ['The code is CommonJS.'],
    setup: [],
    launcher: ['env'],
    probes: [],
    inScope: [{ path: 'src/double.js', action: 'modify' }],
    outOfScope: [{ path: 'check.js', why: 'It is right as it is' }],
    steps: [
      { title: 'Multiply', change: 'Replace `n + 2` with `n * 2`.', code: null, verify: '`node check.js` exits 0.' },
    ],
    checks: [{ command: 'node check.js', expect: 'EXIT_ZERO', text: null }],
    acceptance: [],
    stopConditions: ['A caller relies on the addition.'],
    departures: [],
    ...changes,
  };
}

/** The JSON that a prompt quotes under this label. */
export function quoted({ transcript }, label) {
  return JSON.parse(new RegExp(`<${label}-(\\w+)>\n([^]*?)\n</${label}-\\1>`).exec(transcript)[2]);
}
