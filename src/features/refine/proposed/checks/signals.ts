import { STRICTNESS } from '../../../../model/status/refine.js';
import { STOP_REASONS } from '../../../../model/status/words.js';
import { CONTRACT_VERSION, REWRITE_BUDGET } from '../contract.js';
import type { Proposal } from '../entries.js';
import { type Fault, word } from './fault.js';

type Type = [pattern: RegExp, expected: string];

const oneOf = (...values: readonly string[]): Type => [new RegExp(`^(?:${values.join('|')})$`), values.join(' or ')];
const COUNT: Type = [/^\d+$/, 'a whole number'];
const FLAG = oneOf('true', 'false');
const SIGNALS: Record<string, Type> = {
  contract_version: oneOf(String(CONTRACT_VERSION)),
  strictness_profile: oneOf(...STRICTNESS),
  blocking_errors: COUNT,
  material_risks_open: COUNT,
  clean_rounds: COUNT,
  press_pass_clean: FLAG,
  new_errors: COUNT,
  rewrite_ratio: [/^\d+(?:\.\d+)?$/, 'a number such as 0.25'],
  external_inputs_trusted: FLAG,
  improvement_exhausted: FLAG,
  stop_reason: oneOf(...STOP_REASONS),
};

/** The signals are typed, and the rest of the plan bears out what they claim. */
export function* checkSignals(plan: Proposal): Iterable<Fault> {
  const line = plan.lineOf('Contract Signals');
  if (!line) return;
  const signals = plan.values('Contract Signals');
  for (const entry of plan.entries('Contract Signals')) {
    if (/^`?\w+ ?= ?[^\s;=]+$/.test(entry.text.trim())) continue;
    yield { line: entry.line, message: 'Each line of Contract Signals must be one key=value.' };
  }
  const missing = Object.keys(SIGNALS).filter((name) => !signals.has(name));
  if (missing.length) yield { line, message: `Contract Signals lacks ${missing.join(', ')}.` };
  for (const [name, [pattern, expected]] of Object.entries(SIGNALS)) {
    if (signals.has(name) && !pattern.test(word(signals, name)))
      yield { line, message: `${name} must be ${expected}.` };
  }
  if (Number(signals.get('rewrite_ratio')) > REWRITE_BUDGET && !plan.sections.has('Rewrite Justification')) {
    yield { line, message: `rewrite_ratio is over ${REWRITE_BUDGET}, so the plan needs a Rewrite Justification.` };
  }
  const exhausted = word(signals, 'improvement_exhausted');
  if (exhausted === 'true') yield* checkClosure(plan, signals, line);
  if (exhausted === 'false') yield* checkStop(plan, signals, line);
}

function* checkClosure(plan: Proposal, signals: Map<string, string>, line: number): Iterable<Fault> {
  const needs = (what: string, at: number | null): Fault => ({
    line: at ?? line,
    message: `improvement_exhausted=true needs ${what}.`,
  });
  const settled = { blocking_errors: '0', material_risks_open: '0', new_errors: '0', stop_reason: 'none' };
  for (const [name, value] of Object.entries(settled)) {
    if (signals.has(name) && word(signals, name) !== value) yield needs(`${name}=${value}`, line);
  }

  const lastTwo = plan.entries('Iteration Change Log').slice(-2);
  if (lastTwo.filter(({ fields }) => word(fields, 'delta_kind') === 'none' && fields.get('evidence')).length < 2) {
    const where = plan.lineOf('Iteration Change Log');
    yield needs('delta_kind=none, with evidence, in the last two entries of the Iteration Change Log', where);
  }
  const last = plan.entries('Iteration Action Log').at(-1);
  if (last && word(last.fields, 'round_decision') === 'continue') yield needs('round_decision=close', last.line);

  const evidence = plan.values('Convergence Evidence');
  const where = plan.lineOf('Convergence Evidence');
  const pressed = word(evidence, 'press_pass_clean') === 'true' && word(evidence, 'new_errors') === '0';
  if (!pressed && !(Number(word(evidence, 'clean_rounds')) >= 2)) {
    yield needs('Convergence Evidence of clean_rounds >= 2, or of press_pass_clean=true and new_errors=0', where);
  }
  const sections = [...evidence].find(([name]) => /press/.test(name) && /section/.test(name))?.[1];
  if (sections !== undefined && sections.split(',').length < 3) yield needs('three pressed sections or more', where);

  for (const { line: at, fields } of plan.entries('Adversarial Findings')) {
    const [type, status] = [word(fields, 'type'), word(fields, 'status')];
    const isOpen = /^(?:open|unresolved|pending)/.test(status) || (/^error/.test(type) && /^accepted/.test(status));
    if (isOpen && /^(?:error|risk)/.test(type)) yield needs('every error resolved and every risk treated', at);
  }
}

function* checkStop(plan: Proposal, signals: Map<string, string>, line: number): Iterable<Fault> {
  if (word(signals, 'stop_reason') === 'none') {
    yield { line, message: 'improvement_exhausted=false needs a stop_reason other than none.' };
  }
  const last = plan.entries('Iteration Action Log').at(-1);
  if (last && word(last.fields, 'round_decision') === 'close') {
    yield { line: last.line, message: 'round_decision=close needs improvement_exhausted=true.' };
  }
}
