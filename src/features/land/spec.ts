import { readJson, writeJson } from '../../base/files.js';
import type { Spec, StepContext } from '../../engine/context.js';
import type { Recorded } from '../../model/inputs.js';
import type { Failure } from '../../model/status/integrate.js';
import type { Landed } from '../../model/status/landing.js';
import type { RepositoryPaths } from '../../system/git/repository.js';
import type { RunRecord } from '../../system/store/records.js';
import type { Member } from '../../work/combine/members.js';

/** Where work goes. Only the owner's commands write this, so nothing that comes through Temporal can cause a push. */
export interface Destination {
  onto: string;
  /** Set for pull requests. */
  remote: string | null;
  watch: boolean;
  draft?: boolean;
  /** For resolutions and for the watchers' amendments, together. */
  budget: number | null;
}

export interface LandingSpec extends Spec, Destination {
  resolve: boolean;
  isByWatcher?: boolean;
  /** Whether work that was reverted lands too. */
  again?: boolean;
  /** Where the command was typed, if that is another checkout of the repository. */
  checkout?: RepositoryPaths;
  /** The run or batch that asked for this as it ended. Its checkpoints are gathered once it has. */
  after?: string;
}

export type LandingContext = StepContext<LandingSpec>;

/** What one attempt has made of the plans. */
export interface Progress {
  plans: Landed[];
  failures: Failure[];
  warnings: string[];
  /** Recorded, and for the workflow to start. */
  watchers?: Recorded[];
}

/** They change when a conflict is resolved. */
export function readMembers(record: RunRecord): Member[] {
  return readJson<Member[]>(record.path('members.json')) ?? [];
}

export function saveMembers(record: RunRecord, members: Member[]): void {
  writeJson(record.path('members.json'), members);
}
