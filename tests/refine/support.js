// Plans, and replies of the scripted model, that the refinement tests share.
import { advance } from '../../dist/src/features/refine/proposed/advance.js';
import { openLedger } from '../../dist/src/features/refine/proposed/ledger.js';

export const SECRET = `ghp_${'a1B2'.repeat(9)}`;

export const EXECPLAN = `# Make double double

## Purpose / Big Picture

Calling double gives twice the number.

## Progress

- [x] Read the code.

## Surprises & Discoveries

It adds two.

## Decision Log

- Keep the name.

## Outcomes & Retrospective

None yet.

## Concrete Steps

Edit \`src/twice.js\`.

## Validation and Acceptance

It works.
`;

export function edit(find, replace, more = {}) {
  const evidence = { file: 'src/double.js', quote: 'exports.double = (n)' };
  return { kind: 'fixed', summary: 'Name the real file', evidence, find, replace, ...more };
}

export const OBJECTIVE = '# Double\n\nMake double return twice its argument.\n';

export const BODIES = {
  Summary: 'Make double multiply. The first wave edits one line, and it is done when the check passes.',
  'Non-Goals/Out of Scope': '- No other function changes.',
  'Scope Change Log': '- scope_change=none; reason=as asked; approved_by=owner',
  'Interfaces/Types/APIs Impacted': '- `src/double.js` keeps its signature.',
  'Data Flow': 'A number goes in.\nIt is multiplied.\nThe product comes out.',
  'Edge Cases/Failure Modes': '- Zero gives zero.',
  'Tests/Acceptance': '- `node check.js` exits 0',
  'Requirement-to-Test Traceability': '- Doubling -> `node check.js`',
  'Rollout/Monitoring': 'One commit.',
  'Rollback/Abort Criteria': 'Revert it if the check fails.',
  'Assumptions/Defaults': '- assumption=inputs are numbers; confidence=high; verification_plan=read the callers',
  'Decision Log': '- D1: Multiply, since adding is the bug.',
  'Decision Impact Map': '- decision_id=D1; impacted_sections=Data Flow; follow_up_action=edit the line',
  'Open Questions': 'None.',
  'Stakeholder Signoff Matrix': ['product', 'engineering', 'operations', 'security']
    .map((stakeholder) => `- stakeholder=${stakeholder}; owner=maintainer; status=pending`)
    .join('\n'),
  'Implementation Brief': '1. step=edit the line; owner=implementer; success_criteria=the check passes',
};

export function sections(bodies) {
  return Object.entries(bodies).map(([name, body]) => ({ name, body }));
}

/** A pass that changes nothing, unless told to. */
export function pass(more = {}) {
  return {
    sections: [],
    removals: [],
    rewriteJustification: null,
    whatWeDid: 'Read the plan',
    targetOutcome: 'No open choice',
    change: 'Filled it in',
    evidence: 'src/double.js adds two',
    critique: { feasibility: 'One line', operability: 'No state', risk: 'One caller' },
    findings: [],
    press: {
      sections: ['Summary', 'Data Flow', 'Tests/Acceptance'].map((name) => ({ name, checked: 'It matches the code.' })),
      readyBecause: 'Nothing is left to choose.',
      minorConcerns: [],
    },
    addition: null,
    question: null,
    ...more,
  };
}

export function fills(more = {}) {
  return pass({ sections: sections(BODIES), rewriteJustification: 'The input was one sentence.', ...more });
}

/** The sections that record these decisions after D1. */
export function deciding(...ids) {
  const impact = (id) => `- decision_id=${id}; impacted_sections=Summary; follow_up_action=test it`;
  const settled = ids
    .filter((id) => id.startsWith('Q'))
    .map((id) => ` (${id})`)
    .join('');
  return sections({
    Summary: BODIES.Summary + settled,
    'Implementation Brief': BODIES['Implementation Brief'] + settled,
    'Decision Log': [BODIES['Decision Log'], ...ids.map((id) => `- ${id}: Decided.`)].join('\n'),
    'Decision Impact Map': [BODIES['Decision Impact Map'], ...ids.map(impact)].join('\n'),
  });
}

export function adds(...earlier) {
  return pass({ sections: deciding(...earlier, 'D2'), addition: { decisionId: 'D2', summary: 'A property test.' } });
}

export function finding(more = {}) {
  const what = { lens: 'risk', severity: 'high', section: 'Summary', problem: 'It overflows.', decision: 'Bound it.' };
  return { id: 'F1', type: 'error', status: 'open', ...what, probability: null, impact: null, trigger: null, ...more };
}

/** The shortest way to convergence. */
export const SEVEN_PASSES = [fills(), pass(), pass(), pass(), adds(), pass(), pass()];

export function ledgerAfter(replies, text = OBJECTIVE, opening = {}) {
  const start = openLedger(text, { strictness: 'balanced', request: null, iteration: 0, title: 'Plan', ...opening });
  return replies.reduce((ledger, reply) => advance(ledger, reply), start);
}
