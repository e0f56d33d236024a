import { Refusal } from '../../../base/errors.js';
import { safeName } from '../../../base/ids.js';
import { safeText } from '../../../base/safe-text.js';
import { oneLine } from '../../../base/text/plain.js';
import type { Project } from '../../../engine/project.js';
import { quote } from '../../../engine/prompts.js';
import type { PlanResult } from '../../../model/status/planning.js';
import type { Finding } from '../../../model/status/run.js';
import type { Environment } from '../../../plan/types.js';
import type { PlanFile } from '../../../system/backlog/folder.js';
import type { Work } from '../admit.js';
import { keepNote, quoteJson, readNote } from '../ask.js';
import type { Vetted } from '../audit/report.js';
import type { PlanningContext } from '../spec.js';

export const MAX_DESCRIPTION = 32_768;

/** One plan to write, whatever it comes from: a finding, a request, a part of a split or a plan under review. */
export interface Assignment {
  key: string;
  title: string;
  /** What the planner is asked, with its quoted material. */
  brief: string;
  /** What it is to change, and where, for the planners of the others. */
  goal?: string;
  places?: string[];
  /** The keys of the assignments that it builds on. */
  needs: string[];
  /** The numbers of existing plans that it builds on. */
  dependsOn?: string[];
  /** Objections to an earlier attempt, which code writes into the plan. */
  carried?: Finding[];
  /** The plan that it replaces, as it was when the work began. */
  original?: PlanFile;
  /** The environment of the plan that it comes from, which a person has accepted. */
  environment?: Environment;
  /** The finding that it comes from. */
  fingerprint?: string;
  /** Whether publishing it could help an attacker. */
  sensitive?: boolean;
  /** The address of the issue that it comes from. */
  issue?: string;
  /** Who wrote that issue, if they have no write access. */
  outsider?: string;
}

/** `improve plan "description"`. */
export function requestWork({ repository }: Project, description: string): Work {
  if (!description.trim() || description.length > MAX_DESCRIPTION) {
    throw new Refusal('bad_input', `Describe the change in 1 to ${MAX_DESCRIPTION} characters.`);
  }
  const request = safeText(repository, description, MAX_DESCRIPTION);
  const brief = `The owner of the repository asks for this. Nobody has surveyed the code for you, so first find what it touches, and the repository's own commands.\n\n${quote('request', request)}`;
  const title = oneLine(request, 80);
  return { kind: 'plan', title: `Plan: ${title}`, assignments: [{ key: 'request', title, brief, needs: [] }] };
}

export function assignFindings(context: PlanningContext, numbers: number[]): PlanResult[] {
  const findings = readNote<Vetted[]>(context, 'findings');
  const keyOf = (number: number): string => `finding-${number}`;
  return numbers.map((number) => {
    const { fingerprint, needs, ...finding } = findings[number - 1] as Vetted;
    return keepAssignment(context, {
      key: keyOf(number),
      title: finding.title,
      brief: [
        'An audit found this, and a second reader confirmed it. Its fix is a suggestion.',
        quoteJson('finding', finding),
        'A survey of the repository, with its commands and the trade-offs that it has settled:',
        quoteJson('survey', readNote(context, 'recon')),
      ].join('\n\n'),
      goal: finding.fix,
      places: [...new Set(finding.evidence.map(({ file }) => file))],
      needs: needs.map(keyOf),
      fingerprint,
      sensitive: finding.category === 'security' || finding.exposesSecret,
    });
  });
}

export function keepAssignment(context: Pick<PlanningContext, 'record'>, assignment: Assignment): PlanResult {
  const { key, title, needs, original, issue = null, outsider } = assignment;
  keepNote(context, noteOf(key, 'assignment'), assignment);
  const open = { verdict: null, detail: null, objections: [], kept: null, issue, outsider };
  return { key, title: oneLine(title, 100), needs, path: original?.path ?? null, ...open };
}

export function readAssignment(context: Pick<PlanningContext, 'record'>, key: string): Assignment {
  return readNote(context, noteOf(key, 'assignment'));
}

/** Keys and rounds come through Temporal, and become paths. */
export function noteOf(key: string, name: string, round?: number): string {
  return `plans/${safeName(key)}/${name}${round === undefined ? '' : `-${Number(round)}`}`;
}
