import { oneLine, plain } from '../../base/text/plain.js';
import type { View } from '../../client/status.js';
import { describeLanded, isDelivered, isLanding, isWatch, type Landed } from '../../model/status/landing.js';
import { indent, table } from './format.js';
import { failureLines } from './integrate.js';
import type { Style } from './style.js';

/** What a landing, or the watch over a pull request, adds to its status. */
export function landingLines(view: View, style: Style): string[] {
  if (isWatch(view)) return [plain(view.url), ...view.amendments.map((id) => style.dim(`Amended by ${plain(id)}`))];
  if (!isLanding(view)) return [];
  const paragraphs = [
    landedTable(view.plans, view.onto, style),
    ...view.failures.map((one) => failureLines(one, style)),
  ];
  return [paragraphs.filter(Boolean).join('\n\n')];
}

export function landedTable(plans: Landed[], onto: string, style: Style): string {
  const texts = plans.map((one) => plain(describeLanded(one, onto)).split('\n'));
  const rows = plans.map((one, at) => [
    style.bold(oneLine(one.plan.id, 24)),
    oneLine(one.plan.title, 40),
    (isDelivered(one) || one.state === 'pending' ? style.dim : style.red)(String(texts[at]?.[0])),
  ]);
  return table(rows)
    .flatMap((row, at) => [row, ...(texts[at] ?? []).slice(1).map((line) => indent(line, 5))])
    .join('\n');
}
