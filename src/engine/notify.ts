import { existsSync } from 'node:fs';
import { execa } from 'execa';
import { messageOf } from '../base/errors.js';
import { writeOnce } from '../base/files.js';
import type { Env } from '../base/programs.js';
import { withRetries } from '../base/retry.js';
import { safeData, safeText } from '../base/safe-text.js';
import { isBatch } from '../model/status/batch.js';
import type { Status } from '../model/status/common.js';
import type { SavedSchedule } from '../system/store/schedules.js';
import { resolveSettings, type Settings } from '../system/store/settings.js';
import { fetchAs } from '../system/web/fetch.js';
import type { StepContext } from './context.js';

const DEADLINE_MS = 15_000;
const RETRY_PAUSES_MS = [500, 3000];
const MAX_WARNINGS = 3;

type Message = Pick<Status, 'id' | 'title' | 'repository' | 'phase' | 'outcome' | 'reason' | 'detail' | 'next'> & {
  text: string;
};

/** Tells the configured command and webhook, at most once an event. Failures come back as warnings. */
export async function notify(context: StepContext, status: Status): Promise<string[]> {
  const { spec, record, env, repository } = context;
  if (!writeOnce(record.path('notified', String(Number(status.revision))), '')) return [];
  const event = status.phase === 'waiting' ? 'waiting' : `${status.kind}_finished`;
  const { id, phase, reason, outcome, detail, warnings } = status;
  const text =
    isBatch(status) && !reason ? `Improve: ${id} is ${phase}.` : `Improve: ${id} is ${phase} (${reason ?? outcome}).`;
  // A batch's warnings say which plans it did not run, and why.
  const told = isBatch(status) ? [detail, ...warnings.slice(0, MAX_WARNINGS)].join(' ') : detail;
  return send(
    spec.settings.notify,
    { env, cwd: repository.root },
    event,
    safeData({ ...status, text, detail: told }, context),
  );
}

export async function announceFailedStart(schedule: SavedSchedule, id: string, failure: string): Promise<void> {
  const { name, repository, env } = schedule;
  await send(targetsOf(schedule), { env, cwd: repository }, 'schedule_failed', {
    id,
    title: `Schedule ${name}`,
    text: `Improve: the schedule ${name} could not start.`,
    repository,
    phase: 'finished',
    outcome: 'STOPPED',
    reason: 'environment_preflight_failed',
    detail: failure,
    next: `improve schedule trigger ${name}`,
  });
}

/** The settings may be the very thing that is broken. */
function targetsOf({ repository, env, notify: saved = {} }: SavedSchedule): Settings['notify'] {
  try {
    return { ...(existsSync(repository) ? {} : saved), ...resolveSettings(repository, env).notify };
  } catch {
    return saved;
  }
}

async function send(
  { command, webhook }: Settings['notify'],
  { env, cwd }: { env: Env; cwd: string },
  event: string,
  { id, title, text: headline, repository, phase, outcome, reason, detail, next }: Message,
): Promise<string[]> {
  const text = [headline, detail, next && `Next: ${next}`].filter(Boolean).join(' ');
  const body = JSON.stringify({ event, text, id, title, repository, phase, outcome, reason, detail, next });

  const sent = await Promise.allSettled([
    command &&
      execa('/bin/sh', ['-c', command], {
        cwd: existsSync(cwd) ? cwd : '/',
        env: { ...env, IMPROVE_EVENT: event, IMPROVE_RUN_ID: id, IMPROVE_MESSAGE: text },
        extendEnv: false,
        input: body,
        stdout: 'ignore',
        stderr: 'ignore',
        timeout: DEADLINE_MS,
      }).catch((error: { exitCode?: number }) => {
        throw new Error(error.exitCode ? `its command exited with ${error.exitCode}` : 'its command did not finish');
      }),
    webhook && withRetries(RETRY_PAUSES_MS, () => post(env, webhook, body)),
  ]);
  return sent.flatMap((result) =>
    result.status === 'rejected' ? safeText({ env }, `A notification failed: ${messageOf(result.reason)}.`) : [],
  );
}

/** The address is often a credential, so no error repeats it. */
async function post(env: Env, url: string, body: string): Promise<void> {
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
    signal: AbortSignal.timeout(DEADLINE_MS),
  };
  const response = await fetchAs(env, url, request).catch(() => null);
  await response?.body?.cancel();
  if (!response?.ok)
    throw new Error(response ? `its webhook answered ${response.status}` : 'its webhook could not be reached');
}
