import { execa } from 'execa';
import { messageOf } from '../base/errors.js';
import { writeOnce } from '../base/files.js';
import { safeText } from '../base/safe-text.js';
import type { Status } from '../model/status/common.js';
import type { StepContext } from './context.js';

const DEADLINE_MS = 15_000;

/** Tells the configured command and webhook, at most once an event. Failures come back as warnings. */
export async function notify(context: StepContext, status: Status): Promise<string[]> {
  const { command, webhook } = context.spec.settings.notify;
  if (!writeOnce(context.record.path('notified', String(Number(status.revision))), '')) return [];
  const { id, kind, title, repository, phase, outcome, reason, detail, next } = status;
  const text = [`Improve: ${id} is ${phase} (${reason ?? outcome}).`, detail, next && `Next: ${next}`]
    .filter(Boolean)
    .join(' ');
  const event = phase === 'waiting' ? 'waiting' : `${kind}_finished`;
  const body = JSON.stringify({ event, text, id, title, repository, phase, outcome, reason, detail, next });

  const sent = await Promise.allSettled([
    command &&
      execa('/bin/sh', ['-c', command], {
        cwd: context.repository.root,
        env: { ...context.env, IMPROVE_EVENT: event, IMPROVE_RUN_ID: id, IMPROVE_MESSAGE: text },
        extendEnv: false,
        input: body,
        stdout: 'ignore',
        stderr: 'ignore',
        timeout: DEADLINE_MS,
      }).catch((error: { exitCode?: number }) => {
        throw new Error(error.exitCode ? `its command exited with ${error.exitCode}` : 'its command did not finish');
      }),
    webhook && post(webhook, body),
  ]);
  return sent.flatMap((result) =>
    result.status === 'rejected' ? safeText(context, `A notification failed: ${messageOf(result.reason)}.`) : [],
  );
}

/** The address is often a credential, so no error repeats it. */
async function post(url: string, body: string): Promise<void> {
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
    signal: AbortSignal.timeout(DEADLINE_MS),
  };
  const response = await fetch(url, request).catch(() => null);
  await response?.body?.cancel();
  if (!response?.ok)
    throw new Error(response ? `its webhook answered ${response.status}` : 'its webhook could not be reached');
}
