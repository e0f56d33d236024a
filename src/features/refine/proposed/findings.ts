import { word } from './checks/fault.js';
import { NOT_STATED } from './contract.js';
import { type Proposal, saysNone } from './entries.js';
import type { PlanFinding } from './reply.js';

const SETTLED = ['resolved', 'mitigated', 'accepted', 'withdrawn'] as const;

/** A finding stays open until a pass earns another status for it. Leaving it out, or renaming its type, earns nothing. */
export function withEarnedStatus(given: PlanFinding, findings: PlanFinding[], changed: boolean): PlanFinding {
  const earlier = findings.find(({ id }) => id === given.id);
  const finding = { ...given, type: earlier?.type ?? given.type };
  const { type, status, decision, probability, impact, trigger } = finding;
  const isMended = changed || (earlier ? earlier.status !== 'open' : type === 'risk');
  const isEarned =
    decision.trim() &&
    (type !== 'risk' || [probability, impact, trigger].every((score) => score?.trim())) &&
    (status === 'withdrawn' || (status === 'accepted' ? type === 'risk' : isMended));
  return isEarned || type === 'preference' ? finding : { ...finding, status: 'open' };
}

/** The findings that a plan came with. One that an earlier run left open is still open in this one. */
export function inheritedFindings(plan: Proposal): PlanFinding[] {
  const entries = plan.entries('Adversarial Findings').filter((entry) => !saysNone(entry));
  return entries.map(({ text, fields }, at) => {
    const given = (name: string): string => (fields.get(name) === NOT_STATED ? '' : (fields.get(name) ?? ''));
    const status = word(fields, 'status').replace(/^(?:closed|fixed)/, 'resolved');
    const finding: PlanFinding = {
      id: given('id') || `E${at + 1}`,
      lens: given('lens'),
      type: (['error', 'preference'] as const).find((type) => word(fields, 'type').startsWith(type)) ?? 'risk',
      severity: (['high', 'low'] as const).find((severity) => severity === word(fields, 'severity')) ?? 'medium',
      section: given('section'),
      problem: given('problem') || given('trigger') || text,
      decision: [given('decision'), given('mitigation')].filter(Boolean).join(': '),
      status: SETTLED.find((settled) => status.startsWith(settled)) ?? 'open',
      probability: given('probability'),
      impact: given('impact'),
      trigger: given('trigger'),
    };
    return withEarnedStatus(finding, [], true);
  });
}
