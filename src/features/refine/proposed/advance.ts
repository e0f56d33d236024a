import { formFaults } from './closure.js';
import { bodyOf, type Draft, hashOf } from './draft.js';
import { withEarnedStatus } from './findings.js';
import { isAdditionDue, type Ledger, openFindings, type PassRecord } from './ledger.js';
import { decisionIdsIn } from './mentions.js';
import type { PassReply } from './reply.js';
import { nameIn, revise } from './revise.js';

const PRESSED_SECTIONS = 3;

/** Enters one pass in the ledger. What changed is found by comparing the texts, never taken from the reply. */
export function advance(before: Ledger, reply: PassReply): Ledger {
  const { draft, touched, refused, removals } = revise(before.draft, reply);
  const changed = touched.length > 0;
  const reported = reply.findings.map((finding) => withEarnedStatus(finding, before.findings, changed));
  const known = new Map(before.findings.map((finding) => [finding.id, finding]));
  const newErrors = reported.filter(({ id, type }) => type === 'error' && !known.has(id)).length;
  for (const finding of reported) known.set(finding.id, finding);
  const { addition, question, whatWeDid, targetOutcome, change, evidence } = reply;
  const isAdded = addition && changed && isAdditionDue(before) && isNewDecision(addition.decisionId, before, draft);

  const after: Ledger = {
    ...before,
    iteration: before.iteration + 1,
    draft,
    findings: [...known.values()],
    removals: [...before.removals, ...removals],
    rewriteJustification: reply.rewriteJustification?.trim() || before.rewriteJustification,
    addition: isAdded ? addition : before.addition,
    press: soundPress(reply.press, draft),
    question: question?.text.trim() && question.recommended.trim() ? question : null,
    refused: [...refused, ...omissions(reply)],
  };
  const blockingErrors = openFindings(after, 'error').length + formFaults(after).length;
  const round: PassRecord = {
    ...{ whatWeDid, targetOutcome, change, evidence },
    iteration: after.iteration,
    hash: hashOf(draft),
    touched,
    clean: !blockingErrors && !newErrors && !after.refused.length,
    newErrors,
    blockingErrors,
    openRisks: openFindings(after, 'risk').length,
  };
  return { ...after, rounds: [...before.rounds, round] };
}

function isNewDecision(id: string, before: Ledger, draft: Draft): boolean {
  const [old, now] = [before.draft, draft].map((one) => new Set(decisionIdsIn(bodyOf(one, 'Decision Log'))));
  return decisionIdsIn(id).some((named) => now?.has(named) && !old?.has(named));
}

function soundPress(press: PassReply['press'], draft: Draft): PassReply['press'] {
  const checked = new Map(
    press?.sections
      .map(({ name, checked }) => ({ name: nameIn(draft, name), checked }))
      .filter(({ name, checked }) => checked.trim() && draft.sections.some((section) => section.name === name))
      .map((section) => [section.name, section]),
  );
  const isSound = press?.readyBecause.trim() && checked.size >= PRESSED_SECTIONS;
  return press && isSound ? { ...press, sections: [...checked.values()] } : null;
}

function omissions({ critique, evidence }: PassReply): string[] {
  const blank = Object.entries({ ...critique, evidence }).filter(([, text]) => !text.trim());
  return blank.map(([name]) => `The pass left "${name}" empty.`);
}
