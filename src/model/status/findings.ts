// How findings are numbered and labelled, in the same words for the terminal, the reports and the prompts.

import type { Finding, RerunScript, Round } from './run.js';

export function numberFindings(rounds: Round[]): Round[] {
  let count = 0;
  return rounds.map((round) => ({
    ...round,
    findings: round.findings.map((finding) => ({ reproduced: null, ...finding, id: `F${++count}` })),
  }));
}

export function blocks({ severity, waived }: Pick<Finding, 'severity' | 'waived'>): boolean {
  return severity !== 'MINOR' && !waived;
}

export function placeOf({ file, line }: Pick<Finding, 'file' | 'line'>): string {
  return file ? `${file}${line ? `:${line}` : ''}` : '';
}

/** What Improve knows of a finding, beside what its reviewer says. */
export function notesOnFinding({ survived, script, reproduced, notThere, waived }: Finding): string[] {
  const ofScript = reproduced
    ? 'its script fails'
    : reproduced === false
      ? 'its script passes'
      : 'its script showed nothing';
  return [
    survived && 'survived its fix',
    !!script && ofScript,
    !!notThere && `there is no such ${notThere}`,
    !!waived && 'overruled by the owner',
  ].filter((note) => note !== false);
}

export function describeRerun({ id, fails }: RerunScript): string {
  return `The script of ${id} ${fails ? 'still fails' : fails === false ? 'passes now' : 'could not be run again'}`;
}
