import { unwatchFile, watchFile } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isSettled } from '../model/status/common.js';
import { isAlive } from '../system/process/identity.js';
import { holderOf } from '../system/process/lock.js';
import { controlLock, readState } from '../system/server/state.js';
import type { Home } from '../system/store/home.js';
import { RunRecord } from '../system/store/records.js';
import type { Caller } from './caller.js';
import { isLocal, status, type View } from './status.js';

const STAT_MS = 40;
const LOOK_MS = 1000;

export interface FollowOptions {
  /** Ends the following, not the run. */
  signal?: AbortSignal;
  /** Called when the status changes, and at least once a second. */
  onStatus?: (view: View) => void;
  /** Ignore statuses older than this revision, such as the wait that a move has just ended. */
  from?: number;
  /** What to follow it to, instead of its next wait or its end. */
  until?: (view: View) => boolean;
}

/** Follows a run until it waits for a person or ends. It brings the worker back if a crash took it. */
export async function follow(caller: Caller, id: string, options: FollowOptions = {}): Promise<View> {
  const { signal, onStatus, from = 0, until = isSettled } = options;
  const { home, env, say } = caller;
  let view = await status(caller, id);
  const local = isLocal(caller, view);

  const changes = watchStatus(new RunRecord(home, view.id), signal);
  try {
    for (let isFirst = true; ; isFirst = false) {
      if (view.revision >= from) {
        onStatus?.(view);
        if (until(view)) return view;
      }
      if (local && (isFirst || hasCrashed(home)))
        await (await import('../system/server/control.js')).ensureUp(home, env, say);

      // The first look came before the watching began.
      if (!isFirst) await changes.next();
      if (signal?.aborted) return view;
      view = await status(caller, view.id);
    }
  } finally {
    changes.close();
  }
}

/** `next` waits for the record's status to be written, and at most for as long as a clock on the screen may stand. */
function watchStatus(record: RunRecord, signal?: AbortSignal): { next: () => Promise<void>; close: () => void } {
  const file = record.path('status.json');
  let changed = new AbortController();
  const wake = (): void => changed.abort();
  watchFile(file, { interval: STAT_MS, persistent: false }, wake);
  signal?.addEventListener('abort', wake);
  return {
    async next() {
      if (!signal?.aborted) await sleep(LOOK_MS, undefined, { signal: changed.signal }).catch(() => {});
      changed = new AbortController();
    },
    close() {
      unwatchFile(file, wake);
      signal?.removeEventListener('abort', wake);
    },
  };
}

/** A `down` or an upgrade is meant, and must not be undone. Both hold the control lock, and `down` leaves no state. */
function hasCrashed(home: Home): boolean {
  const isDead = (): boolean => {
    const state = readState(home);
    return !!state && !isAlive(state.supervisor);
  };
  // Asked again, in case the lock was let go in between.
  return isDead() && !holderOf(controlLock(home)) && isDead();
}
