// The form of a proposed plan, version 2.
import { labelOf } from '../../../plan/markdown/document.js';

export const CONTRACT_VERSION = 2;
/** A plan that changed by more than this share of its lines must say why. */
export const REWRITE_BUDGET = 0.35;
/** Stands in a field that a model left empty. */
export const NOT_STATED = 'not stated';

export const MARKER = /^[*_]{0,2}iteration[*_]{0,2} ?:[*_]{0,2} *(\d{1,6})[*_]{0,2}[ \t]*$/im;
export const TAG = /<\/?proposed_plan>/gi;
export const PLACEHOLDER =
  /\b(?:unchanged (?:from|since) (?:the )?(?:iteration|(?:previous|prior|last) (?:iteration|round|pass|plan))|same as (?:the )?(?:previous|prior|above|before|iteration)(?= *(?:$|[.;,|)\d]|iteration|round|pass|plan))|(?:see|as) above(?= *(?:$|[.;,|)])))/gim;

/** Every section in order, with the titles that mean it. Code writes the `kept` ones; a model, the others. */
export const SECTIONS = [
  { name: 'Round Delta', title: /^round delta$/, kept: true },
  { name: 'Summary', title: /^summary$/ },
  { name: 'Iteration Action Log', title: /^iteration action log$/, kept: true },
  { name: 'Iteration Change Log', title: /^iteration change log$/, kept: true },
  { name: 'Iteration Reports', title: /^iteration reports?$/, kept: true },
  { name: 'Rewrite Justification', title: /^rewrite justification$/, kept: true, optional: true },
  { name: 'Non-Goals/Out of Scope', title: /^(?:non ?goals|out of scope)\b/ },
  { name: 'Scope Change Log', title: /^scope change log$/ },
  { name: 'Interfaces/Types/APIs Impacted', title: /^interfaces(?:$| types| apis| impacted)/ },
  { name: 'Data Flow', title: /^data ?flow$/ },
  { name: 'Edge Cases/Failure Modes', title: /^(?:edge cases|failure modes)\b/ },
  { name: 'Tests/Acceptance', title: /^tests? acceptance\b/ },
  { name: 'Requirement-to-Test Traceability', title: /^(?:requirements? to tests? )?traceability$/ },
  { name: 'Rollout/Monitoring', title: /^rollout(?: monitoring)?$/ },
  { name: 'Rollback/Abort Criteria', title: /^rollback(?: abort)?(?: criteria)?$/ },
  { name: 'Assumptions/Defaults', title: /^assumptions(?:$| defaults)/ },
  { name: 'Decision Log', title: /^decision log$/ },
  { name: 'Decision Impact Map', title: /^decision impact map$/ },
  { name: 'Open Questions', title: /^open questions$/ },
  { name: 'Stakeholder Signoff Matrix', title: /^stakeholder sign ?off(?: matrix)?$/ },
  { name: 'Adversarial Findings', title: /^adversarial findings$/, kept: true },
  { name: 'Convergence Evidence', title: /^convergence evidence$/, kept: true },
  { name: 'Contract Signals', title: /^contract signals$/, kept: true },
  { name: 'Implementation Brief', title: /^implementation brief$/ },
] as const;

export type SectionName = (typeof SECTIONS)[number]['name'];

/** The contract's name for a heading, whatever its case, numbering and punctuation. */
export function sectionNamed(heading: string): SectionName | null {
  const words = labelOf(heading).replace(/(?:[^\p{L}\d]|\band\b)+/gu, ' ');
  return SECTIONS.find(({ title }) => title.test(words.trim()))?.name ?? null;
}

export function isKeptByCode(name: string): boolean {
  return SECTIONS.some((section) => section.name === name && 'kept' in section);
}

/** The fields that each entry of a section must have. */
export const FIELDS = {
  'Iteration Action Log': ['iteration', 'focus', 'round_decision', 'what_we_did', 'target_outcome'],
  'Iteration Change Log': ['iteration', 'delta_kind', 'evidence', 'what_we_did', 'change', 'sections_touched'],
  'Iteration Reports': [
    'iteration',
    'focus',
    'round_decision',
    'delta_kind',
    'delta_summary',
    'risk_delta',
    'sections_touched',
    'iteration_health_score',
    'evidence',
  ],
  'Scope Change Log': ['scope_change', 'reason', 'approved_by'],
  'Assumptions/Defaults': ['confidence', 'verification_plan'],
  'Decision Impact Map': ['decision_id', 'impacted_sections', 'follow_up_action'],
  'Open Questions': ['owner', 'due_date', 'default_action'],
  'Adversarial Findings': ['lens', 'type', 'severity', 'section', 'decision', 'status'],
  'Implementation Brief': ['step', 'owner', 'success_criteria'],
} as const;

export const LOGS = ['Iteration Action Log', 'Iteration Change Log', 'Iteration Reports'] as const;
