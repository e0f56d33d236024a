import { basename } from 'node:path';
import { countOf } from '../../base/text/plain.js';
import type { Spec } from '../../engine/context.js';
import type { Project } from '../../engine/project.js';
import { isBatch } from '../../model/status/batch.js';
import { newStatus, type Status } from '../../model/status/common.js';
import type { IntegrationStatus } from '../../model/status/integrate.js';
import { RunRecord } from '../../system/store/records.js';
import { type Member, membersOf } from '../../work/combine/members.js';

export interface IntegrationSpec extends Spec {
  members: Member[];
}

/** Makes the record of an integration of these batches and runs. */
export async function admitIntegration(project: Project, id: string, sources: Status[]): Promise<IntegrationStatus> {
  const { home, repository, spec } = project;
  const { members, warnings } = await membersOf(project, sources);
  const record = new RunRecord(home, id);
  const [only] = sources.length === 1 ? sources : [];
  record.placeCheckouts(spec.checkouts);
  const title = `Integration of ${countOf(members.length, 'plan')} of ${basename(repository.root)}`;
  const status: IntegrationStatus = {
    ...newStatus({ kind: 'integration', id, title, repository: repository.root, host: home.host(), warnings }),
    batch: only && isBatch(only) ? only.id : null,
    base: spec.base,
    branch: record.branch,
    worktree: record.worktree(repository.root),
    commit: null,
    plans: members.map(({ run, plan, checkpoint }) => ({
      plan: { id: plan.id, title: plan.title, path: plan.path },
      run,
      checkpoint,
      state: 'pending',
      against: [],
      paths: [],
    })),
    gates: { passed: 0, failed: 0 },
    failures: [],
  };
  record.create(status, { ...spec, members } satisfies IntegrationSpec, repository.env);
  return status;
}
