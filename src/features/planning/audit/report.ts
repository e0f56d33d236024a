import { oneLine } from '../../../base/text/plain.js';
import { CATEGORIES } from '../../../model/audit-arguments.js';
import { placeOf } from '../../../model/status/findings.js';
import type { Audit, AuditFinding, Dropped, DropReason } from '../../../model/status/planning.js';
import { changedLines } from '../../../system/git/history.js';
import { findNote, keepNote, readNote } from '../ask.js';
import { auditOf, type PlanningContext } from '../spec.js';
import { fingerprintOf, type Memory, recall, remember } from './memory.js';
import { rank, scoreOf, withoutCycles } from './rank.js';
import type { Lead, VetterRuling } from './replies.js';
import { dropped, type Sifted } from './sift.js';

const MAX_DROPPED = 40;
const MAX_NOT_AUDITED = 16;
const REASONS: Record<Exclude<VetterRuling['verdict'], 'KEEP'>, DropReason> = {
  DUPLICATE: 'duplicate',
  BY_DESIGN: 'by_design',
  WRONG: 'wrong',
  NOT_WORTH_DOING: 'not_worth_doing',
};

/** A finding in full, as its planner gets it. */
export interface Vetted extends Lead {
  /** Of the lead as its scout cited it, which is how the next scout will. */
  fingerprint: string;
  vetting: string;
  needs: number[];
}

/** Applies the rulings, ranks what is left, and remembers what was rejected. */
export async function report(context: PlanningContext): Promise<Audit> {
  const { since, ...asked } = auditOf(context);
  const sifted = readNote<Sifted>(context, 'leads');
  const { kept, rejected, memories } = applyRulings(sifted.leads, findNote<VetterRuling[]>(context, 'rulings') ?? []);
  await remember(context, memories);

  const ranked = rank([...kept.values()], asked.depth);
  const cut = [...kept.values()]
    .filter((finding) => !ranked.includes(finding))
    .map((finding) => dropped(finding, 'below_the_cut', `A ${asked.depth} audit stops short of it.`));
  const needs = withoutCycles(
    ranked.map((own) => own.needs.map((lead) => ranked.indexOf(kept.get(lead) as Vetted) + 1)),
  );
  const findings = ranked.map((finding, index) => ({ ...finding, needs: needs[index] ?? [] }));
  keepNote(context, 'findings', findings);

  const tried = recall(context).flatMap(({ fate, fingerprint }) => (fate === 'unplannable' ? fingerprint : []));
  const summaries: AuditFinding[] = [];
  for (const [index, finding] of findings.entries()) {
    const origin = since ? await originOf(context, since, finding) : null;
    summaries.push({
      number: index + 1,
      ...summaryOf(finding),
      origin,
      triedBefore: tried.includes(finding.fingerprint),
    });
  }
  const skipped = CATEGORIES.filter((category) => !asked.categories.includes(category));
  const notAudited = [
    ...(skipped.length ? [`These categories: ${skipped.join(', ')}.`] : []),
    ...(since ? [`Code that the branch has not touched since ${since.slice(0, 7)}.`] : []),
    ...new Set(sifted.notAudited.map((text) => oneLine(text, 240))),
  ];
  return {
    ...asked,
    findings: summaries,
    dropped: [...rejected, ...sifted.dropped, ...cut].slice(0, MAX_DROPPED),
    notAudited: notAudited.slice(0, MAX_NOT_AUDITED),
  };
}

function applyRulings(leads: Lead[], rulings: VetterRuling[]) {
  const kept = new Map<number, Vetted>();
  const rejected: Dropped[] = [];
  const memories: Memory[] = [];
  for (const { number, verdict, reason, betterEvidence, ...rated } of rulings) {
    const lead = leads[number - 1] as Lead;
    const fingerprint = fingerprintOf(lead);
    if (verdict === 'KEEP') {
      const evidence = betterEvidence.length ? betterEvidence : lead.evidence;
      kept.set(number, { ...lead, ...rated, evidence, fingerprint, vetting: reason });
      continue;
    }
    const drop = dropped(lead, REASONS[verdict], reason);
    rejected.push(drop);
    if (verdict !== 'DUPLICATE')
      memories.push({ fingerprint, title: drop.title, fate: 'rejected', detail: drop.detail });
  }
  // A rejected lead must not silence a true one that quotes the same code.
  const standing = [...kept.values()].map(({ fingerprint }) => fingerprint);
  return { kept, rejected, memories: memories.filter(({ fingerprint }) => !standing.includes(fingerprint)) };
}

function summaryOf(finding: Vetted): Omit<AuditFinding, 'number' | 'origin' | 'triedBefore'> {
  const { category, impact, effort, risk, confidence, needs } = finding;
  return {
    ...{ title: oneLine(finding.title, 100), category, impact, effort, risk, confidence, needs },
    evidence: finding.evidence.slice(0, 3).map((cited) => oneLine(placeOf(cited))),
    consequence: oneLine(finding.consequence, 320),
    score: scoreOf(finding),
  };
}

async function originOf(
  context: PlanningContext,
  since: string,
  { evidence }: Vetted,
): Promise<AuditFinding['origin']> {
  for (const { file, line, quote } of evidence) {
    const last = line + quote.split('\n').length - 1;
    const changed = await changedLines(context.repository, since, context.spec.base, file);
    if (changed.some(([from, to]) => from <= last && line <= to)) return 'introduced';
  }
  return 'pre-existing';
}
