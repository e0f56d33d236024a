import type { Failure } from '../../model/status/integrate.js';
import type { Backlog } from '../../system/backlog/folder.js';
import type { CommitFiles } from '../../system/git/commit-files.js';
import type { Target } from '../../work/change/target.js';
import type { Consent } from './consent.js';
import type { Hub } from './hub.js';
import type { LandingContext } from './spec.js';

/** What every step of opening pull requests works with. */
export interface Publishing {
  context: LandingContext;
  hub: Hub;
  /** The branch that the work is for, on the remote, and its files. */
  target: Target;
  files: CommitFiles;
  backlog: Backlog;
  consent: Consent;
  failures: Failure[];
  warnings: string[];
}
