import { safeText } from '../../base/safe-text.js';
import type { StepContext } from '../../engine/context.js';
import type { AdvisorReply, CriticReply, Objection } from '../../model/replies.js';
import type { Ruling, Shown } from '../../model/status/run.js';
import type { Checks } from './evidence.js';

/** The advisor pass's rulings on a round, and its reply with a MAJOR finding for each that goes against the change. */
export function applyRulings(
  { toJudge, unlisted, unruled }: Checks,
  given: AdvisorReply,
): { reply: CriticReply; rulings: Ruling[] } {
  const { paths, criteria, ...reply } = given;
  const judged = (toJudge ?? []).map((item, index): Ruling => {
    const said = criteria.filter(({ number }) => number === index + 1);
    const ruling = said.find(({ verdict }) => verdict === 'UNMET') ?? said[0];
    return { ...item, verdict: ruling?.verdict ?? null, evidence: ruling?.evidence ?? '' };
  });
  const ofPaths = unlisted.map(({ path, why, acceptedBefore }): Ruling => {
    const said = paths.filter((ruling) => ruling.path === path);
    const verdict = said.every(({ needed }) => needed) ? 'MET' : 'UNMET';
    return { about: 'path', text: path, verdict: said.length || acceptedBefore ? verdict : null, evidence: why };
  });
  const objections = [
    ...judged.filter(({ verdict }) => verdict === 'UNMET').map(unmet),
    // Silence leaves a criterion to the owner, and never lets a path in.
    ...ofPaths.filter(({ verdict }) => verdict !== 'MET').map(refused),
    ...(unruled ? [tooMany(unruled + judged.filter(({ about }) => about === 'skipped').length)] : []),
  ];
  return { reply: { ...reply, findings: [...reply.findings, ...objections] }, rulings: [...judged, ...ofPaths] };
}

/** Bounded and without secrets, for the status and the commit. A criterion is cut as the status's `deferred` is. */
export function safeRulings(context: StepContext, all: Ruling[]): Pick<Shown, 'rulings' | 'extraPaths'> {
  const rulings = (['criterion', 'skipped', 'path'] as const)
    .flatMap((kind) => all.filter(({ about }) => about === kind).slice(0, 50))
    .map((ruling) => ({
      ...ruling,
      text: safeText(context, ruling.text, 400),
      evidence: safeText(context, ruling.evidence, 200),
    }));
  const accepted = rulings.filter(({ about, verdict }) => about === 'path' && verdict === 'MET');
  return { rulings, extraPaths: accepted.map(({ text }) => text) };
}

function unmet({ about, text, evidence }: Ruling): Objection {
  const what = about === 'skipped' ? 'The plan needs what the executor skipped' : 'A done criterion is not met';
  return major(null, `${what}: ${text}\n${evidence}`.trim(), 'Do what it asks.');
}

function refused({ text, verdict }: Ruling): Objection {
  const why = verdict ? 'found that the plan does not need it' : 'did not accept it';
  return major(text, `This path is beyond the plan's scope, and the advisor pass ${why}.`, 'Undo the change to it.');
}

function tooMany(skipped: number): Objection {
  return major(
    null,
    `The executor says that it skipped ${skipped} things, which is too many to rule on.`,
    'Do them, or stop and say why.',
  );
}

export function major(file: string | null, problem: string, fix: string): Objection {
  return { severity: 'MAJOR', file, line: null, problem, fix, survived: false, script: null };
}
