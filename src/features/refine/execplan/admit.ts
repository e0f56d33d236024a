import { join } from 'node:path';
import { Refusal } from '../../../base/errors.js';
import { sha256 } from '../../../base/ids.js';
import { shellWord } from '../../../base/text/plain.js';
import { type Admission, pinCheckout } from '../../../engine/pinned-tree.js';
import type { Project } from '../../../engine/project.js';
import { isRefine, type RefineStatus } from '../../../model/status/refine.js';
import { listStatuses } from '../../../system/store/records.js';
import type { RefineOptions } from '../options.js';
import { readSource, type Source, type SourceSpec, startingStatus } from '../plan-file.js';
import { agentRoots, locateExecPlan } from './locate.js';
import { isPlanned, readBrief, readMeta } from './work-item.js';

const LOW_SCORE = 3;

export interface ExecPlanSpec extends SourceSpec {
  item: string | null;
  /** What the plan must answer to, by name: PLANS.md, decision.md, meta.json. Git often ignores them. */
  briefs: Record<string, string>;
  unattended: boolean;
  /** Why another pass is not worth its tokens, if it is not. */
  skip: string | null;
}

export async function admitExecPlan(
  project: Project,
  id: string,
  where: { cwd: string; plan?: string },
  options: RefineOptions,
): Promise<Admission<RefineStatus>> {
  const roots = agentRoots(where.cwd, project.repository.root, project.repository.env);
  const { file, item } = locateExecPlan(roots, where.plan);
  const read = readSource(file);
  if (read.plan.format === 'proposed') {
    throw new Refusal('bad_plan', `${file} is a proposed plan. Run: improve refine --converge ${shellWord(file)}`);
  }
  if (item && !readMeta(item)) {
    throw new Refusal('bad_plan', `${join(item, 'meta.json')} is not a JSON object. Fix it and try again.`);
  }

  const briefs = readBriefs(roots, item);
  const warnings = [
    ...(briefs['PLANS.md'] ? [] : ['There is no .agent/PLANS.md, so the plan is held to no house rules.']),
    ...(item && !isPlanned(item)
      ? ['The work item was not at stage "plan", state "completed". A pass sets that.']
      : []),
  ];
  const spec: ExecPlanSpec = {
    ...(await pinCheckout(project)),
    source: read.source,
    item,
    briefs,
    unattended: options.unattended,
    skip: options.again ? null : whySkip(project, read.source),
  };
  const status = startingStatus(project, { kind: 'refine', id, warnings }, read, options);
  return { spec, status: { ...status, report: null, textHash: sha256(read.source.text) } };
}

function readBriefs(roots: string[], item: string | null): Record<string, string> {
  const rules = roots.map((root) => readBrief(join(root, '.agent/PLANS.md'))).find(Boolean);
  const ofItem = item ? ['decision.md', 'meta.json'].map((name) => [name, readBrief(join(item, name))]) : [];
  return Object.fromEntries([['PLANS.md', rules], ...ofItem].filter(([, text]) => text));
}

/** Only the last result for this file counts, and only while the text is as that run left it. */
function whySkip({ home }: Project, { file, text }: Source): string | null {
  const last = listStatuses(home)
    .filter(isRefine)
    .find((run) => run.file === file && run.outcome === 'DONE');
  if (last?.textHash !== sha256(text) || (last.report?.score ?? 0) > LOW_SCORE) return null;
  // A pass whose edits were refused has not shown that there is nothing to improve.
  if (last.report && last.report.notApplied !== 0) return null;
  const result = last.report ? `scored ${last.report.score}/10` : 'was a skip';
  return `The last refinement ${result} and the plan is unchanged, so no model was asked. To insist, add --again.`;
}
