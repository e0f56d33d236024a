import { oneLine, plain, shellWord } from '../../base/text/plain.js';
import type { View } from '../../client/status.js';
import { type ConsultStatus, isConsult } from '../../model/status/consult.js';
import { type ConvergeStatus, isAsking, isConverge, isRefine, type Report } from '../../model/status/refine.js';
import { indent } from './format.js';
import type { Style } from './style.js';

/** What these kinds of workflow add to their status. */
export function refineLines(view: View, style: Style): string[] {
  if (isRefine(view) && view.report) return reportLines(view.report, style);
  if (isConverge(view)) return isAsking(view) ? answerLines(view, style) : convergeLines(view, style);
  return isConsult(view) ? opinionLines(view, style) : [];
}

export function reportLines({ fixed, added, strengthened, flagged, score, reason }: Report, style: Style): string[] {
  const groups = Object.entries({ Fixed: fixed, Added: added, Strengthened: strengthened, Flagged: flagged });
  return [
    ...groups.flatMap(([name, items]) =>
      items.length
        ? [style.bold(name), ...items.map((item) => `  - ${plain(item)}`)]
        : [`${style.bold(name)}: nothing`],
    ),
    `Usefulness score: ${score}/10 - ${plain(reason)}`,
  ];
}

/** What follows the question itself. */
export function answerLines({ id, question }: ConvergeStatus, style: Style): string[] {
  if (!question) return [];
  const given = question.options.length ? 'NUMBER-OR-TEXT' : 'TEXT';
  return [
    ...question.options.map((option, at) => `  ${at + 1}. ${plain(option)}`),
    `The default is: ${plain(question.recommended)}`,
    `To answer, run: ${style.bold(`improve answer ${shellWord(id)} ${given}`)}`,
  ];
}

function convergeLines({ iteration, strictness, unmet, savedAt, outcome }: ConvergeStatus, style: Style): string[] {
  return [
    style.dim(`Iteration ${iteration} · ${strictness}`),
    ...(unmet.length ? ['Not yet met:', ...unmet.map((check) => `  - ${plain(check)}`)] : []),
    ...(outcome === 'CANCELLED' && savedAt ? [`The best plan so far is in ${plain(savedAt)}`] : []),
  ];
}

function opinionLines({ verdict, findings }: ConsultStatus, style: Style): string[] {
  if (!verdict) return [];
  return [
    `Verdict: ${(verdict === 'APPROVE' ? style.green : style.red)(verdict)} ${style.dim('(advice only: it approves no checkpoint)')}`,
    ...findings.flatMap(({ severity, file, line, problem, fix }) => [
      `${(severity === 'MINOR' ? style.dim : style.red)(severity)}${file ? ` ${oneLine(file)}${line ? `:${line}` : ''}` : ''}`,
      indent(plain(fix ? `${problem}\nFix: ${fix}` : problem)),
    ]),
  ];
}
