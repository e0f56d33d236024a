// When a plan is finished. Nothing here rests on a model's word that it is.
import { plainWords } from '../../../base/text/plain.js';
import { MARKER, REWRITE_BUDGET } from './contract.js';
import { bodyOf, type Draft, hashOf, rewriteRatio, splitPlan } from './draft.js';
import { Proposal } from './entries.js';
import { type Decision, isQuiet, LENSES, type Ledger, openFindings } from './ledger.js';
import { faultsOf } from './lint.js';
import { carries, names } from './mentions.js';
import { renderDraft, renderPlan } from './render.js';

/** This many passes that had a check to meet, and brought no text that had not been seen, end the loop. */
const IDLE_PASSES = 3;
/** The sections that must each hold a settled answer. */
const CARRIERS = ['Summary', 'Decision Log', 'Implementation Brief'];

/** What keeps the plan from closing, in words for the next pass and for its owner. Empty means converged. */
export function unmetChecks(ledger: Ledger): string[] {
  const { rounds, addition, press, question } = ledger;
  const unless = (isMet: unknown, check: string): string[] => (isMet ? [] : [check]);
  return [
    ...ledger.refused,
    ...formFaults(ledger),
    ...(['error', 'risk'] as const)
      .flatMap((type) => openFindings(ledger, type))
      .map(({ id, type, problem }) => `The ${type} ${id} is open: ${problem}`),
    ...unless(!question, 'A question is unsettled.'),
    ...unless(rounds.length >= LENSES.length, 'Not every lens has had its pass.'),
    ...unless(addition, 'The one creative addition has not been made.'),
    ...unless(isQuiet(rounds.at(-1)) && isQuiet(rounds.at(-2)), 'There are not yet two clean passes with no change.'),
    ...unless(press, 'The last pass did not press three sections.'),
  ];
}

/** What is wrong with the plan as it would be written now, and what it has lost of its owner's words. */
export function formFaults(ledger: Ledger): string[] {
  const { draft, original, decisions, request } = ledger;
  const isUnjustified = rewriteRatio(original, draft) > REWRITE_BUDGET && !ledger.rewriteJustification;
  return [
    ...contractFaults(ledger),
    ...(isUnjustified ? ['Over 35% of the lines have changed, and no pass has given a rewriteJustification.'] : []),
    ...decisions.flatMap((decision) => decisionFaults(decision, draft)),
    ...(request ? requestFaults(request, draft) : []),
  ];
}

/** The lint of the sections that a model writes. The others are code's, and sound by construction. */
export function contractFaults(ledger: Ledger): string[] {
  const text = renderPlan({ ...ledger, rounds: [] }, { reason: 'other', detail: '' });
  const lines = text.split('\n');
  return faultsOf(text)
    .filter(({ message }) => !/^The section "Iteration /.test(message))
    .map(({ line, message }) => (line ? `${message} At: ${lines[line - 1]}` : message));
}

/** Whether passes go on without getting anywhere: the text stands still, or returns to what it was. */
export function isStalled({ rounds, original }: Ledger): boolean {
  const hashes = [hashOf(original), ...rounds.map(({ hash }) => hash)];
  const idle = rounds.map(
    (round, at) => hashes.indexOf(round.hash) <= at && (!isQuiet(round) || at >= LENSES.length - 1),
  );
  return idle.length - 1 - idle.lastIndexOf(false) >= IDLE_PASSES;
}

/** Whether a plan carries full proof that it has converged, and is still the text that the proof was made for. */
export function isReady(text: string): boolean {
  if (!MARKER.test(text) || faultsOf(text).some(({ advisory }) => !advisory)) return false;
  const signals = new Proposal(text).values('Contract Signals');
  const hash = hashOf(splitPlan(text, '').draft);
  return (
    signals.get('improvement_exhausted')?.toLowerCase() === 'true' && (signals.get('content_hash') ?? hash) === hash
  );
}

function decisionFaults(decision: Decision, draft: Draft): string[] {
  const { id, question } = decision;
  const log = bodyOf(draft, 'Decision Log');
  const lacking = CARRIERS.filter((name) => !carries(bodyOf(draft, name), decision, log));
  const isOpen = plainWords(bodyOf(draft, 'Open Questions')).includes(plainWords(question));
  return [
    ...lacking.map(
      (name) => `The settled question ${id} is not in the ${name}. State its answer there, with "(${id})".`,
    ),
    ...(isOpen ? [`The settled question ${id} is still under Open Questions.`] : []),
  ];
}

function requestFaults(request: string, draft: Draft): string[] {
  const text = renderDraft(draft);
  const asked = new Set(Array.from(request.matchAll(/`([^`\n]{2,80})`/g), ([, name]) => String(name)));
  const spine = bodyOf(draft, 'Summary') + bodyOf(draft, 'Implementation Brief');
  const lacksCampaign =
    /\b(?:as an?|branch|execution) campaign\b|\buninterrupted\b/i.test(request) &&
    ![/\bwave/i, /\bhand-?off/i, /\bdone\b/i].every((cue) => cue.test(spine));
  return [
    ...[...asked].filter((name) => !names(text, name)).map((name) => `The request names ${name}; the plan does not.`),
    ...(lacksCampaign ? ['A campaign needs waves, handoffs and a done-state in Summary or Implementation Brief.'] : []),
  ];
}
