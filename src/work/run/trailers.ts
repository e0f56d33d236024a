import { oneLine } from '../../base/text/plain.js';
import type { Cast } from '../../model/agent-choice.js';
import type { Proof } from '../../model/status/run.js';
import { REVIEWERS } from '../../model/status/run.js';
import type { Commit } from '../../system/git/commit.js';
import type { RunRecord } from '../../system/store/records.js';
import { lastRound, readEvidence } from './evidence.js';
import type { PlanSpec } from './spec.js';
import { waiversOf } from './spec.js';
import { verdictOfReview } from './verdicts.js';

export const TRAILERS = {
  run: 'Improve-Run',
  plan: 'Improve-Plan',
  hash: 'Improve-Plan-SHA256',
  verdicts: 'Improve-Verdicts',
  proof: 'Improve-Proof',
  agents: 'Improve-Agents',
  waived: 'Improve-Waived',
  landing: 'Improve-Landing',
};

/** Begins the subject of a further commit that has no title of its own. */
export const AMENDMENT_SUBJECT = 'Amend "';

export function runTrailer({ id }: { id: string }): string {
  return `${TRAILERS.run}: ${oneLine(id, 1000)}`;
}

/** The last one counts, since the owner's own message comes first and may quote another. */
export function trailerOf({ message }: Commit, name: string): string | undefined {
  const line = message.split('\n').findLast((candidate) => candidate.startsWith(`${name}: `));
  return line?.slice(name.length + 2).trim();
}

/** Git reads only the last paragraph as trailers, so those of the owner's message have to join Improve's. */
export function splitTrailers(message: string): { text: string; trailers: string[] } {
  const paragraphs = message.trim().split(/\r?\n\s*\n/);
  const last = String(paragraphs.at(-1)).split(/\r?\n(?![ \t])/);
  const isTrailer = (line: string): boolean => /^(?:[\w-]+|BREAKING CHANGE): +\S/.test(line);
  if (paragraphs.length < 2 || !last.every(isTrailer)) return { text: message.trim(), trailers: [] };
  return { text: paragraphs.slice(0, -1).join('\n\n'), trailers: last };
}

/** Stored in commits that `verify` compares with it, so its wording is fixed. */
export function verdictsTrailer(record: RunRecord, spec: PlanSpec): string {
  const { gates, plan } = spec;
  const waivers = waiversOf(spec);
  const all = gates.length + waivers.filter(({ kind }) => kind === 'gate').length;
  const round = lastRound(record);
  const verdicts = REVIEWERS.map((reviewer) => {
    const review = round && readEvidence(record, round, reviewer);
    return `${reviewer}=${review ? verdictOfReview(review, waivers) : 'NONE'}`;
  });
  return `gates=${gates.length}/${all} deferred=${plan.deferred.length} ${verdicts.join(' ')}`;
}

/** Whole lines, one a waiver. */
export function waiverTrailers({ existing }: PlanSpec): string[] {
  return (existing?.waivers ?? []).map(({ what, reason }) => `${TRAILERS.waived}: ${oneLine(what, 500)}: ${reason}`);
}

/** Like the verdicts, fixed in its wording. */
export function proofTrailer({ proven, by, newTests, oldTests }: Proof): string {
  return [
    proven ? 'proven' : 'unproven',
    by && `by=${by}`,
    newTests && `new-tests=${newTests}`,
    oldTests && `old-tests=${oldTests}`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Like the verdicts, fixed in its wording. The first release did not note who took a turn. */
export function agentsTrailer(cast: Cast): string | undefined {
  const roles = { executor: cast.executor, advisor: cast['advisor pass'], critic: cast.critic };
  const named = Object.entries(roles).flatMap(([role, who]) => (who ? `${role}=${who.agent}/${who.model}` : []));
  return named.join(' ') || undefined;
}

/** Whether a message names this run, or with none any run. A squash indents the messages that it quotes. */
export function namesRun(message: string, run?: string): boolean {
  const start = `${TRAILERS.run}: `;
  const lines = message.split('\n').map((line) => line.trim());
  return lines.some((line) => (run ? line === start + run : line.startsWith(start)));
}
