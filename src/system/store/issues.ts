// Which issue is which plan's, in both directions.

import { readIfPresent, readJsonIfWhole, writeAtomically, writeJson } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import type { Home } from './home.js';

/** The workflow that took an issue on, and its plan there. */
export interface IssueClaim {
  workflow: string;
  key: string;
}

export const PLAN_MARKER = '<!-- improve-plan: ';

/** Stands in the issue that a plan was published as. */
export function markerFor(planPath: string): string {
  return `${PLAN_MARKER}${sha256(planPath).slice(0, 16)} -->`;
}

export function publishedIssue(home: Home, repositoryUrl: string, planPath: string): string | null {
  return readIfPresent(fileOf(home, repositoryUrl + markerFor(planPath)))?.toString() ?? null;
}

export function notePublishedIssue(home: Home, repositoryUrl: string, planPath: string, issue: string): void {
  writeAtomically(fileOf(home, repositoryUrl + markerFor(planPath)), issue);
}

export function claimOn(home: Home, issue: string): IssueClaim | null {
  return readJsonIfWhole(fileOf(home, issue));
}

export function claimIssue(home: Home, issue: string, claim: IssueClaim): void {
  writeJson(fileOf(home, issue), claim);
}

function fileOf(home: Home, key: string): string {
  return home.path('issues', sha256(key).slice(0, 32));
}
