import { readSlice } from '../base/files.js';
import { safeText } from '../base/safe-text.js';
import { head, tail } from '../base/text/plain.js';
import { withoutMark } from '../engine/command.js';
import { isTurn } from '../engine/turn.js';
import { agentOf } from '../system/agents/index.js';
import { type Job, listJobs } from '../system/process/job.js';
import { jobFiles } from '../system/process/job-files.js';
import { RunRecord } from '../system/store/records.js';
import type { Caller } from './caller.js';
import { localStatus } from './status.js';

const MAX_JOB_CHARACTERS = 64_000;
const MAX_EVENT_CHARACTERS = 2000;

export interface JobLog {
  key: string;
  label: string;
  startedAt: string;
  /** "running", "exit 0", "timeout", "stopped" or "died". */
  state: string;
  /** Its end, if it is long. */
  text: string;
  /** Where the prompt and the whole output are. */
  folder: string;
}

/** What each job of a run did, oldest first. `except` has the keys of jobs to leave out. */
export async function logs(caller: Caller, id?: string, { except = [] as string[] } = {}): Promise<JobLog[]> {
  const status = await localStatus(caller, id);
  const record = new RunRecord(caller.home, status.id);
  const source = { env: caller.env, root: status.repository, record };
  const jobs = listJobs(record.path('jobs')).filter(({ key }) => !except.includes(key));
  return Promise.all(
    jobs.map(async (job) => ({
      key: job.key,
      label: job.claim.label,
      startedAt: job.claim.startedAt,
      state: job.exit?.end === 'exited' ? `exit ${job.exit.exitCode}` : (job.exit?.end ?? 'running'),
      text: safeText(source, await textOf(job), Number.POSITIVE_INFINITY),
      folder: job.folder,
    })),
  );
}

async function textOf({ folder, exit }: Job): Promise<string> {
  const { stdout, stderr } = jobFiles(folder);
  const endOf = (file: string): string => readSlice(file, -MAX_JOB_CHARACTERS / 2, MAX_JOB_CHARACTERS / 2).toString();
  if (!isTurn(folder)) return withoutMark(endOf(stdout)) + withoutMark(endOf(stderr));

  let text = '';
  for await (const said of agentOf(folder).transcript(folder)) {
    text = tail(`${text}${head(said, MAX_EVENT_CHARACTERS)}\n`, MAX_JOB_CHARACTERS);
  }
  return exit && exit.exitCode !== 0 ? text + endOf(stderr) : text;
}
