import { type Entry, type Proposal, saysNone } from '../entries.js';
import { decisionIdsIn } from '../mentions.js';
import { type Fault, missingFields, word } from './fault.js';

const RECORDS = [
  'Scope Change Log',
  'Assumptions/Defaults',
  'Decision Impact Map',
  'Open Questions',
  'Adversarial Findings',
  'Implementation Brief',
] as const;
const STAKEHOLDERS = ['product', 'engineering', 'operations', 'security'];
const TIME_SENSITIVE = /\b(?:latest|today|as of|time[_ -]sensitive=(?:true|yes))\b/i;

/** The sections that are lists of records have the fields that make each record accountable. */
export function* checkRecords(plan: Proposal): Iterable<Fault> {
  for (const name of RECORDS) {
    const entries = plan.entries(name).filter((entry) => name === 'Implementation Brief' || !saysNone(entry));
    for (const entry of entries) yield* missingFields(name, entry);
  }
  for (const entry of plan.entries('Adversarial Findings')) yield* checkFinding(entry);
  for (const { line, text } of plan.entries('Assumptions/Defaults')) {
    if (!TIME_SENSITIVE.test(text) || /\d{4}-\d\d-\d\d/.test(text)) continue;
    yield { line, message: 'An assumption that depends on the time needs a date, such as date=2026-01-31.' };
  }
  for (const entry of plan.entries('Requirement-to-Test Traceability')) {
    if (!isTraced(entry)) yield { line: entry.line, message: 'This requirement maps to no acceptance check.' };
  }
  yield* checkDecisions(plan);
  yield* checkSignoff(plan);
}

function* checkFinding(entry: Entry): Iterable<Fault> {
  const type = word(entry.fields, 'type').replace(/s$/, '');
  if (type === 'risk') yield* missingFields('Adversarial Findings', entry, ['probability', 'impact', 'trigger']);
  else if (!['', 'error', 'preference'].includes(type)) {
    yield { line: entry.line, message: "A finding's type must be error, risk or preference." };
  }
}

function isTraced({ text, fields }: Entry): boolean {
  const sides = fields.size > 1 ? [...fields.values()] : text.split(/->|=>|→|: | — |\n/);
  return (
    sides.filter((side) => !/^\W*(?:tbd|todo|none|n\/a)?\W?$/i.test(side.trim()) || /\P{ASCII}/u.test(side)).length > 1
  );
}

function* checkDecisions(plan: Proposal): Iterable<Fault> {
  if (!plan.sections.has('Decision Impact Map')) return;
  const impacts = plan.entries('Decision Impact Map');
  const mapped = new Set(impacts.flatMap(({ fields }) => decisionIdsIn(fields.get('decision_id') ?? '')));
  for (const { text, fields, line } of plan.entries('Decision Log')) {
    // An entry may open with two ids, as in "D3 (Q1): …".
    const opening = /^(?:\W*[A-Z]{1,3}-?\d+\b)+/.exec(fields.get('decision_id') ?? text)?.[0] ?? '';
    const ids = decisionIdsIn(opening);
    if (ids.length && !ids.some((id) => mapped.has(id)))
      yield { line, message: `Decision ${ids[0]} is not in the Decision Impact Map.` };
  }
}

function* checkSignoff(plan: Proposal): Iterable<Fault> {
  const line = plan.lineOf('Stakeholder Signoff Matrix');
  const entries = plan.entries('Stakeholder Signoff Matrix');
  const isSigned = (stakeholder: string): boolean =>
    entries.some(
      ({ text, fields }) =>
        (fields.get(`${stakeholder}_owner`) && fields.get(`${stakeholder}_status`)) ||
        (fields.get('owner') && fields.get('status') && stakeholderOf(text) === stakeholder),
    );
  const unsigned = STAKEHOLDERS.filter((stakeholder) => !isSigned(stakeholder));
  if (line && unsigned.length) {
    yield { line, message: `Stakeholder Signoff Matrix lacks an owner and a status for ${unsigned.join(', ')}.` };
  }
}

/** The first that is named, since "owner=engineering" may follow in any row. */
function stakeholderOf(text: string): string | undefined {
  return new RegExp(STAKEHOLDERS.join('|')).exec(text.toLowerCase())?.[0];
}
