// How a run looks in Temporal's web UI.
import { setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import { markdownText } from '../src/base/text/markdown.js';
import { oneLine } from '../src/base/text/plain.js';
import { liveDetails } from '../src/features/report/live.js';
import { repositoryKeyword, SEARCH_ATTRIBUTES } from '../src/model/search-attributes.js';
import type { Status } from '../src/model/status/common.js';
import { isRun } from '../src/model/status/run.js';

export function show(status: Status, before: Status | null, searchable: boolean): void {
  setCurrentDetails(forWebUi(liveDetails(status)));
  if (!searchable) return;
  const [now, then] = [attributes(status), before && attributes(before)];
  const changed = SEARCH_ATTRIBUTES.filter((name) => now[name] !== (then?.[name] ?? null));
  if (changed.length)
    upsertSearchAttributes(changed.map((name) => ({ key: { name, type: 'KEYWORD' }, value: now[name] })));
}

export function summaryOf(title: string): string {
  return forWebUi(markdownText(oneLine(title, 120)));
}

/** Its Markdown gives these two signs no meaning, and would show the backslash before them. */
function forWebUi(markdown: string): string {
  return markdown.replace(/\\(.)/g, (escaped, sign: string) => ('@='.includes(sign) ? sign : escaped));
}

function attributes(status: Status): Record<(typeof SEARCH_ATTRIBUTES)[number], string | null> {
  return {
    ImproveRepository: repositoryKeyword(status.repository),
    ImprovePlan: isRun(status) ? status.plan.id.slice(0, 255) : null,
    ImprovePhase: status.phase,
    ImproveOutcome: status.outcome,
    ImproveReason: status.reason,
  };
}
