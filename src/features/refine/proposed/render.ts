import { oneLine } from '../../../base/text/plain.js';
import type { StopReason } from '../../../model/status/words.js';
import {
  CONTRACT_VERSION,
  FIELDS,
  type LOGS,
  NOT_STATED,
  REWRITE_BUDGET,
  SECTIONS,
  sectionNamed,
  TAG,
} from './contract.js';
import { type Draft, type DraftSection, hashOf, rewriteRatio } from './draft.js';
import { fieldValue, hasPlaceholder, quoted } from './entries.js';
import { cleanRounds, isQuiet, type Ledger, lensOf, openFindings, type PassRecord } from './ledger.js';
import type { PlanFinding } from './reply.js';

/** Why the passes ended. The reason is "none" if the plan converged. */
export interface Halt {
  reason: StopReason;
  detail: string;
}

type Fields = Record<string, string | number | boolean | null>;

/** The whole plan: the draft's sections, and around them those that code keeps. */
export function renderPlan(ledger: Ledger, halt: Halt): string {
  const kept = Object.entries({
    'Round Delta': roundDelta(ledger, halt),
    'Iteration Action Log': log('Iteration Action Log', ledger, halt),
    'Iteration Change Log': log('Iteration Change Log', ledger, halt),
    'Iteration Reports': log('Iteration Reports', ledger, halt),
    'Rewrite Justification': justification(ledger),
    'Adversarial Findings': renderFindings(ledger.findings),
    'Convergence Evidence': evidence(ledger),
    'Contract Signals': signals(ledger, halt),
  }).flatMap(([name, body]) => (body ? [{ name, body }] : []));
  const body = renderDraft({ ...ledger.draft, sections: [...ledger.draft.sections, ...kept] });
  return `<proposed_plan>\nIteration: ${ledger.iteration}\n\n${body}\n\n</proposed_plan>\n`;
}

/** In the contract's order. The owner's own sections keep theirs, ahead of the non-goals. */
export function renderDraft({ title, sections }: Draft): string {
  const place = (name: string): number => SECTIONS.findIndex((section) => section.name === name);
  const rank = ({ name }: DraftSection): number =>
    sectionNamed(name) ? place(name) : place('Non-Goals/Out of Scope') - 0.5;
  const ordered = sections.toSorted((a, b) => rank(a) - rank(b));
  return [`# ${title}`, ...ordered.map(({ name, body }) => `## ${name}\n\n${body}`.trimEnd())].join('\n\n');
}

export function renderFindings(findings: PlanFinding[]): string {
  const rows = findings.map(({ id, lens, type, severity, section, status, problem, decision, ...risk }) =>
    row({ id, lens, type, severity, section, status, problem, decision, ...(type === 'risk' && risk) }),
  );
  return rows.join('\n') || 'None.';
}

function roundDelta({ rounds, addition, decisions, removals }: Ledger, halt: Halt): string {
  const lines = [
    ...rounds.filter(({ touched }) => touched.length).map(({ iteration, change }) => `Pass ${iteration}: ${change}`),
    ...(addition ? [`One creative addition, ${addition.decisionId}: ${addition.summary}`] : []),
    ...decisions.map(
      ({ id, question, answer, byOwner }) => `${id}, ${byOwner ? 'by the owner' : 'by default'}: ${question} ${answer}`,
    ),
    ...removals.map(
      ({ quote, harmIfKept, benefit }) => `Removed "${oneLine(quote)}". If kept: ${harmIfKept} Gained: ${benefit}`,
    ),
    ...(halt.reason === 'none' ? [] : [`Stopped before convergence (${halt.reason}). ${halt.detail}`]),
  ];
  return lines.map((line) => `- ${inline(line)}`).join('\n') || '- No material delta.';
}

function log(name: (typeof LOGS)[number], { rounds, inherited }: Ledger, halt: Halt): string {
  const rows = rounds.map((round, at) => {
    const all = logFields(round, rounds[at - 1], halt.reason === 'none' && at === rounds.length - 1);
    return row(Object.fromEntries(FIELDS[name].map((field) => [field, all[field] ?? null])));
  });
  const earlier = rows.length ? inherited[name] : undefined;
  if (!earlier) return rows.join('\n');
  // A list goes straight on; anything else needs a blank line before a list.
  return [earlier, ...(/^- /.test(earlier) ? [] : ['']), ...rows].join('\n');
}

function logFields(round: PassRecord, previous: PassRecord | undefined, closes: boolean): Fields {
  const { iteration, touched, clean, blockingErrors, openRisks } = round;
  const change = touched.length ? round.change : 'no material delta';
  const riskChange = Math.sign(openRisks - (previous?.openRisks ?? 0));
  return {
    iteration,
    focus: lensOf(iteration),
    round_decision: closes ? 'close' : 'continue',
    delta_kind: touched.length ? 'material' : 'none',
    what_we_did: round.whatWeDid,
    target_outcome: round.targetOutcome,
    evidence: round.evidence,
    change,
    delta_summary: change,
    sections_touched: touched.join(', ') || 'none',
    risk_delta: ['down', 'flat', 'up'][riskChange + 1] ?? null,
    iteration_health_score: [!blockingErrors, clean && !openRisks, isQuiet(round)].filter(Boolean).length,
  };
}

function justification({ original, draft, rewriteJustification }: Ledger): string {
  const ratio = rewriteRatio(original, draft);
  if (ratio <= REWRITE_BUDGET) return '';
  return `The passes changed ${Math.round(ratio * 100)}% of the input's lines. ${inline(rewriteJustification ?? 'They gave no reason.')}`;
}

function evidence(ledger: Ledger): string {
  const { press } = ledger;
  const pressed = press && {
    pressed_sections: press.sections.map(({ name }) => name).join(', '),
    checked: press.sections.map(({ name, checked }) => `${name}: ${checked}`).join(' '),
    implementation_ready_reason: press.readyBecause,
    remaining_minor_concerns: press.minorConcerns.join(' ') || 'none',
  };
  const fields = Object.entries({ ...counts(ledger), ...pressed });
  return fields.map(([key, value]) => row({ [key]: value })).join('\n');
}

function signals(ledger: Ledger, { reason }: Halt): string {
  const fields: Fields = {
    contract_version: CONTRACT_VERSION,
    strictness_profile: ledger.strictness,
    ...counts(ledger),
    rewrite_ratio: rewriteRatio(ledger.original, ledger.draft).toFixed(2),
    external_inputs_trusted: false,
    improvement_exhausted: reason === 'none',
    stop_reason: reason,
    content_hash: hashOf(ledger.draft),
  };
  return Object.entries(fields)
    .map(([key, value]) => `${key}=${value}`)
    .join('\n');
}

function counts(ledger: Ledger): Fields {
  const last = ledger.rounds.at(-1);
  return {
    blocking_errors: last?.blockingErrors ?? 0,
    material_risks_open: openFindings(ledger, 'risk').length,
    clean_rounds: cleanRounds(ledger),
    press_pass_clean: ledger.press !== null && isQuiet(last),
    new_errors: last?.newErrors ?? 0,
  };
}

/** A model's words are kept as they are, in quotation marks if they could be taken for another field. */
function row(fields: Fields): string {
  const value = (given: Fields[string]): string => fieldValue(onOneLine(String(given ?? '')) || NOT_STATED);
  return `- ${Object.entries(fields)
    .map(([key, given]) => `${key}=${value(given)}`)
    .join('; ')}`;
}

function inline(text: string): string {
  const line = onOneLine(text);
  return hasPlaceholder(line) ? quoted(line) : line;
}

/** On a page, the block's tags read the same this way, and they cannot end the block. */
function onOneLine(text: string): string {
  return oneLine(text, text.length).replace(TAG, (tag) => `&lt;${tag.slice(1)}`);
}
