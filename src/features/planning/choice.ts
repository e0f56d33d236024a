// Which findings become plans. Pure, so that the workflow and the picker judge an answer alike.
import { oneLine } from '../../base/text/plain.js';
import type { Audit, AuditFinding } from '../../model/status/planning.js';

type Menu = Pick<Audit, 'findings' | 'categories'>;

/** How long the choice waits for a person who may be there. */
export const DEFAULT_WAIT_MINUTES = 30;

const [FEWEST, MOST] = [3, 5];

/** Reads "1,3", "2-4", "top", "all" or "none" into findings' numbers, with their prerequisites and in their order. */
export function readChoice(answer: string, menu: Menu): { numbers: number[] } | { fault: string } {
  const { findings } = menu;
  const text = answer.trim().toLowerCase();
  if (text === 'none') return { numbers: [] };
  if (text === 'top') return { numbers: topFindings(menu) };

  const words = (text === 'all' ? `1-${findings.length}` : text)
    .replace(/ ?[-–] ?/g, '-')
    .split(/(?:[\s,;]|\band\b)+/)
    .filter(Boolean);
  const named: number[] = [];
  for (const word of words.length ? words : [text]) {
    const [, from = '0', to = from] = /^#?(\d+)(?:-(\d+))?$/.exec(word) ?? [];
    if (+from < 1 || +from > +to || +to > findings.length) {
      return { fault: `"${oneLine(word, 40)}" names no finding: they are numbered from 1 to ${findings.length}.` };
    }
    for (let number = +from; number <= +to; number++) named.push(number);
  }
  return { numbers: withPrerequisites(named, findings) };
}

/**
 * The best three, and a fourth and fifth if they score at least half as well as the third.
 * Where the product should go is a person's call, unless the audit was about nothing else.
 */
export function topFindings({ findings, categories }: Menu): number[] {
  const eligible = findings.filter(
    ({ category, confidence, triedBefore }) =>
      (category !== 'direction' || categories.length === 1) && confidence !== 'LOW' && !triedBefore,
  );
  const bar = (eligible[FEWEST - 1]?.score ?? 0) / 2;
  let chosen: number[] = [];
  for (const { number, score } of eligible) {
    if (chosen.length >= FEWEST && score < bar) break;
    const extended = withPrerequisites([...chosen, number], findings);
    if (extended.length <= MOST) chosen = extended;
  }
  return chosen;
}

function withPrerequisites(numbers: number[], findings: AuditFinding[]): number[] {
  const ordered = new Set<number>();
  const seen = new Set<number>();
  const visit = (number: number): void => {
    if (seen.has(number)) return;
    seen.add(number);
    findings[number - 1]?.needs.forEach(visit);
    ordered.add(number);
  };
  numbers.toSorted((a, b) => a - b).forEach(visit);
  return [...ordered];
}
