import { setTimeout as sleep } from 'node:timers/promises';
import type { JobLog } from '../../client/index.js';
import { isSettled } from '../../model/status/common.js';
import type { Answer, Call } from '../command.js';
import { indent, state } from '../render/format.js';
import { styleFor } from '../render/style.js';

const POLL_MS = 400;
/** Enough of what was shown to find its end again, when a long log has lost its beginning. */
const OVERLAP = 200;

export default async function logs(call: Call<{ follow?: boolean }>): Promise<Answer> {
  const { improve, options, json } = call;
  const { id } = await improve.status(call.args[0]);
  if (options.follow && !json) return followLogs(call, id);
  if (options.follow) await improve.follow(id);
  const jobs = await improve.logs(id);
  const sections = jobs.map((job) => `${heading(job)}\n${indent(job.text)}`.trimEnd());
  return { json: jobs, text: () => sections.join('\n\n') || 'It has run no job of its own.' };
}

async function followLogs({ improve, say }: Call<unknown>, id: string): Promise<Answer> {
  const shown = new Map<string, string>();
  const ended: string[] = [];
  let current = '';
  // Whoever reads this may stop early, as `head` does.
  process.stdout.on('error', () => process.exit());
  for (let stalled: string | null = null; ; await sleep(POLL_MS)) {
    const view = await improve.status(id);
    for (const job of await improve.logs(id, { except: ended })) {
      const news = newPart(shown.get(job.key) ?? '', job.text);
      if (job.key !== current && (news || !shown.has(job.key))) {
        process.stdout.write(`${current && '\n'}${heading(job)}\n`);
        current = job.key;
      }
      if (news) process.stdout.write(`${indent(news)}\n`);
      shown.set(job.key, job.state === 'running' ? job.text : '');
      if (job.state !== 'running') ended.push(job.key);
    }
    if (isSettled(view)) return { json: null, text: () => `\n${state(view, styleFor(process.stdout))}` };
    if (view.stalled && view.stalled !== stalled) say(view.stalled);
    stalled = view.stalled;
  }
}

function newPart(before: string, now: string): string {
  const end = before.slice(-OVERLAP);
  const from = now.startsWith(before) ? before.length : now.includes(end) ? now.lastIndexOf(end) + end.length : 0;
  return now.slice(from).replace(/^\n/, '');
}

function heading({ label, state: ending, folder }: JobLog): string {
  const { bold, dim } = styleFor(process.stdout);
  return `${bold(label)} ${dim(`(${ending}) ${folder}`)}`;
}
