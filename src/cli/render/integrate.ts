import { oneLine, plain } from '../../base/text/plain.js';
import type { View } from '../../client/status.js';
import {
  describeFailure,
  describeMerge,
  type Failure,
  isIntegration,
  isLeftOut,
} from '../../model/status/integrate.js';
import { indent, table } from './format.js';
import { gateLines } from './gate.js';
import type { Style } from './style.js';

/** What an integration adds to its status. */
export function integrationLines(view: View, style: Style): string[] {
  if (!isIntegration(view)) return [];
  const { plans, failures, commit, branch, worktree, outcome } = view;
  const merges = plans.map((merge) => [
    style.bold(oneLine(merge.plan.id, 24)),
    oneLine(merge.plan.title, 40),
    (isLeftOut(merge) ? style.red : style.dim)(oneLine(describeMerge(merge), 600)),
  ]);
  const places = [
    [style.dim('Branch'), `${plain(branch)} at ${commit?.slice(0, 10)}`],
    [style.dim('Worktree'), plain(worktree)],
  ];
  const paragraphs = [
    table(merges).join('\n'),
    ...failures.map((failure) => failureLines(failure, style)),
    commit && table(places).join('\n'),
    outcome === 'DONE' && `To take it, run: ${style.bold(`git merge ${branch}`)}`,
  ];
  return [paragraphs.filter(Boolean).join('\n\n')];
}

export function failureLines(failure: Failure, style: Style): string {
  return `${oneLine(describeFailure(failure))}:\n${indent(gateLines({ ...failure, passed: false }, style))}`;
}
