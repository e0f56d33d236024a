import { safeText } from '../../base/safe-text.js';
import { attentionOf } from '../../model/status/attention.js';
import type { RoundName, Shown } from '../../model/status/run.js';
import type { Checks } from './evidence.js';
import { proofOf, readEvidence } from './evidence.js';
import { safeRulings } from './rulings.js';
import type { PlanContext } from './spec.js';
import { waiversOf } from './spec.js';

/** What a round has shown, from its files. It is bounded and free of secrets, for the status and the commit. */
export function shownBy(context: PlanContext, round: RoundName): Shown {
  const { record, spec } = context;
  const { probe, changedChecks, notRead, scripts, toJudge } = readEvidence(record, round, 'checks') as Checks;
  const rulings = readEvidence(record, round, 'advisor')?.rulings ?? [];
  const proof = proofOf(record, round);
  const shown = safeRulings(context, rulings);
  const attention = attentionOf({
    proof,
    rulings,
    extraPaths: rulings.filter(({ about, verdict }) => about === 'path' && verdict === 'MET').map(({ text }) => text),
    deferred: (toJudge?.filter(({ about }) => about === 'criterion') ?? spec.plan.deferred).map(({ text }) => text),
    waivers: waiversOf(spec),
    editedTests: probe?.editedTests,
    shrunkTests: probe?.shrunkTests,
    changedChecks,
    notRead,
    scripts,
  });
  return {
    proof,
    ...shown,
    attention: attention.map(({ kind, text }) => ({ kind, text: safeText(context, text, 900) })),
  };
}
