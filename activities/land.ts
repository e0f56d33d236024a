import { Refusal } from '../src/base/errors.js';
import { safeText } from '../src/base/safe-text.js';
import { draftResolution, draftResponse } from '../src/features/follow-up/amend.js';
import { admitFollowUp } from '../src/features/follow-up/follow-up.js';
import { gatherMembers } from '../src/features/land/after-work.js';
import { untilEnded } from '../src/features/land/children.js';
import { publishAll } from '../src/features/land/publish.js';
import { awaitResolution, recordResolution } from '../src/features/land/resolve.js';
import type { LandingSpec } from '../src/features/land/spec.js';
import { moveTarget, prepareLanding } from '../src/features/land/target.js';
import { look, recordAmendment, recordPush, recordResolving, type WatchSpec } from '../src/features/land/watch.js';
import type { Status } from '../src/model/status/common.js';
import type { LandingStatus, WatchStatus } from '../src/model/status/landing.js';
import { RemoteAway } from '../src/system/git/remote.js';
import { GitHubError } from '../src/system/github/api.js';
import { currentContext, type Dependencies } from './dependencies.js';
import { openRecord } from './opening.js';

/** GitHub gave no answer. Without a time to try again, that will not change by itself. */
export interface Trouble {
  trouble: string;
  retrySeconds: number | null;
}

export function createLandActivities(dependencies: Dependencies) {
  const landing = () => currentContext<LandingSpec>(dependencies);
  const watch = () => currentContext<WatchSpec>(dependencies);

  /** Nothing that comes through Temporal may move a branch or push. */
  const openOwn = <S extends Status>(kind: S['kind'], execution: string) =>
    openRecord<S>(dependencies, kind, execution, () => {
      throw new Refusal('refused', 'This workflow is started only by its command. Run: improve land');
    });

  async function orTrouble<T>(work: Promise<T>): Promise<T | Trouble> {
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const retrySeconds = error instanceof GitHubError ? error.retrySeconds : error instanceof RemoteAway ? 60 : null;
      return { trouble: safeText(landing(), error.message), retrySeconds };
    }
  }

  return {
    async openLanding(execution: string) {
      const opened = await openOwn<LandingStatus>('landing', execution);
      const { resolve, after } = landing().spec;
      return { ...opened, resolves: resolve, comesAfterWork: !!after };
    },
    gatherMembers: () => gatherMembers(landing()),
    prepareLanding: (attempt: number) => prepareLanding(landing(), attempt),
    moveTarget: (attempt: number) => moveTarget(landing(), attempt),
    publishAll: () => orTrouble(publishAll(landing())),
    startResolution: (position: number, onto: string, budget: number | null) =>
      recordResolution(landing(), { position: Number(position), onto, budget }, async (earlier, step, child) =>
        admitFollowUp(
          await draftResolution(landing(), earlier, step, { isByWatcher: !!landing().spec.isByWatcher }),
          child,
        ),
      ),
    awaitResolution: (position: number, id: string) => awaitResolution(landing(), Number(position), id),

    async openWatch(execution: string) {
      const opened = await openOwn<WatchStatus>('watch', execution);
      return { ...opened, seconds: watch().spec.settings.watchSeconds };
    },
    lookAtPullRequest: () => orTrouble(look(watch())),
    startAmendment: (step: number, budget: number | null) =>
      recordAmendment(watch(), Number(step), budget, async (earlier, { request, feedback }, child) =>
        admitFollowUp(await draftResponse(watch(), earlier, request, feedback), child),
      ),
    startPush: (step: number, amendment: string | null) => recordPush(watch(), Number(step), amendment),
    startResolving: (step: number, budget: number | null) => recordResolving(watch(), Number(step), budget),
    awaitEnd: (id: string) => untilEnded(watch(), id, false),
  };
}
