// How a run looks in Temporal's web UI.

import { setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import { liveDetails } from '../src/features/report/live.js';
import type { WorkInput } from '../src/model/inputs.js';
import type { SearchAttribute, ServerTraits } from '../src/model/search-attributes.js';
import { attributesOf, repositoryKeyword } from '../src/model/search-attributes.js';
import type { Status } from '../src/model/status/common.js';
import { isRun, mayNeedOwner } from '../src/model/status/run.js';
import { forWebUi, summaryOf } from '../src/model/web-ui-text.js';

type Attributes = Record<SearchAttribute, string | null>;

export function show(status: Status, before: Status | null, server: ServerTraits): void {
  setCurrentDetails(forWebUi(liveDetails(status)));
  setAttributes(attributes(status), before && attributes(before), server);
}

/** For a workflow that could not open a record. */
export function showFailedStart({ repository, host }: Partial<WorkInput>, cause: string, server: ServerTraits): void {
  setCurrentDetails(`### It could not start\n\n${summaryOf(cause, 1000)}`);
  const known = {
    ImproveRepository: repositoryKeyword(String(repository)),
    ImproveHost: host && repositoryKeyword(String(host)),
  };
  setAttributes({ ...known, ImprovePhase: 'finished', ImproveOutcome: 'STOPPED' }, null, server);
}

function setAttributes(now: Partial<Attributes>, then: Attributes | null, server: ServerTraits): void {
  const changed = attributesOf(server).filter((name) => (now[name] ?? null) !== (then?.[name] ?? null));
  if (changed.length)
    upsertSearchAttributes(changed.map((name) => ({ key: { name, type: 'KEYWORD' }, value: now[name] ?? null })));
}

function attributes(status: Status): Attributes {
  return {
    ImproveRepository: repositoryKeyword(status.repository),
    ImprovePlan: isRun(status) ? status.plan.id.slice(0, 255) : null,
    ImprovePhase: status.phase,
    ImproveOutcome: status.outcome,
    ImproveReason: status.reason,
    ImproveHost: status.host,
    ImproveNeedsYou: mayNeedOwner(status) ? 'yes' : null,
  };
}
