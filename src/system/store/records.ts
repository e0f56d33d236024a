import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { entryAt, listFolder, readIfPresent, readJson, writeAtomically, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { Env } from '../../base/programs.js';
import { commandFor } from '../../model/moves.js';
import { RECORD_FORMAT, type Status } from '../../model/status/common.js';
import { withLaterFields } from '../../model/status/run.js';
import { NO_USAGE, sumUsage, type Usage, usageSince } from '../../model/usage.js';
import { listJobs } from '../process/job.js';
import type { Home } from './home.js';

/** What a job is doing at this moment. */
export interface LiveJob {
  label: string;
  doing: string;
  startedAt: string;
}

/** A run's folder. It outlives Temporal's retention and needs no server. See docs/records.md. */
export class RunRecord {
  readonly name: string;

  constructor(
    readonly home: Home,
    readonly id: string,
  ) {
    this.name = safeName(id);
  }

  path(...parts: string[]): string {
    return join(this.home.path('runs', this.name), ...parts);
  }

  /** Names its branch, its worktree and its pinned candidates: its own name, or that of the first run that it follows. */
  get workName(): string {
    return readIfPresent(this.path('work-name'))?.toString() ?? this.name;
  }

  get branch(): string {
    return branchOf(this.workName);
  }

  worktree(repository: string): string {
    return this.home.worktree(repository, this.workName);
  }

  /** Comes before `create`. If that never follows, the earlier run has no successor after all. */
  takeOver(earlier: RunRecord): void {
    writeAtomically(this.path('work-name'), earlier.workName);
    writeAtomically(earlier.path('followed-by'), this.id);
  }

  /** The run that took this one over. */
  successor(): RunRecord | null {
    const id = readIfPresent(this.path('followed-by'))?.toString();
    const next = id ? new RunRecord(this.home, id) : null;
    return next && entryAt(next.path('status.json')) ? next : null;
  }

  job(key: string): string {
    return this.path('jobs', safeName(key));
  }

  /** The status is written last: until then there is no run. */
  create(status: Status, spec: object, env: Env): void {
    writeJson(this.path('spec.json'), spec);
    this.saveEnvironment(env);
    this.save(status);
  }

  status<S extends Status = Status>(): S | null {
    return readStatus<S>(this.path('status.json'));
  }

  save(status: Status): void {
    if (status.revision <= (this.status()?.revision ?? -1)) return;
    const marker = this.home.path('unfinished', this.name);
    if (status.phase !== 'finished' && !readIfPresent(marker)) writeAtomically(marker, this.id);
    writeJson(this.path('status.json'), status);
    if (status.phase === 'finished') rmSync(marker, { force: true });
  }

  /** Saves a status that has come through Temporal, which does not get to say whose record this is. */
  update(status: Status): void {
    const { id, kind, repository, host } = this.status() ?? {};
    if (id && kind && repository && host) this.save({ ...status, id, kind, repository, host });
  }

  spec<T>(): T {
    const spec = readJson<T>(this.path('spec.json'));
    if (!spec) throw new Refusal('no_such_run', `This installation has no record of ${this.id}.`);
    return spec;
  }

  /** The environment of the command that started the run. It is gone once the run has ended. */
  environment(): Env | null {
    return readJson<Env>(this.path('environment.json'));
  }

  saveEnvironment(env: Env): void {
    writeJson(this.path('environment.json'), env);
  }

  forgetEnvironment(): void {
    for (const name of ['environment.json', 'staged']) rmSync(this.path(name), { recursive: true, force: true });
  }

  /** An agent counts a thread's tokens cumulatively, so the latest figure of each thread counts each token once. */
  noteUsage(thread: string, usage: Usage): void {
    const file = this.path('threads', `${safeName(thread)}.json`);
    if (usage.inputTokens > (readJson<Usage>(file)?.inputTokens ?? 0)) writeJson(file, usage);
  }

  threadUsage(thread: string): Usage | null {
    return readJson<Usage>(this.path('threads', `${safeName(thread)}.json`));
  }

  /** For a thread that this run continues: these tokens were paid by an earlier run. */
  inheritThread(thread: string, usage: Usage): void {
    writeJson(this.path('inherited-usage.json'), usage);
    this.noteUsage(thread, usage);
  }

  usage(): Usage {
    const files = listFolder(this.path('threads')).filter((name) => name.endsWith('.json'));
    const total = sumUsage(files.flatMap((name) => readJson<Usage>(this.path('threads', name)) ?? []));
    return usageSince(readJson<Usage>(this.path('inherited-usage.json')) ?? NO_USAGE, total);
  }

  noteDoing(key: string, doing: string): void {
    writeAtomically(join(this.job(key), 'doing'), doing);
  }

  live(): LiveJob[] {
    return listJobs(this.path('jobs'))
      .filter(({ exit }) => !exit)
      .map(({ folder, claim: { label, startedAt } }) => ({
        label,
        doing: String(readIfPresent(join(folder, 'doing')) ?? ''),
        startedAt,
      }));
  }
}

/** A run that has been taken over leaves every next step to its successor. */
export function withSuccessor<S extends Status>(record: RunRecord, status: S): S & { followedBy: string | null } {
  const followedBy = record.successor()?.id ?? null;
  return { ...status, followedBy, ...(followedBy && { moves: [], next: commandFor('status', followedBy) }) };
}

export function branchOf(id: string): string {
  return `improve/${safeName(id)}`;
}

/** Newest first. */
export function listStatuses(home: Home): Status[] {
  const statuses = listFolder(home.path('runs')).flatMap((name) => {
    try {
      return readStatus(home.path('runs', name, 'status.json')) ?? [];
    } catch (error) {
      // One unreadable record must not hide the others. Asking for it by id says what is wrong.
      if (error instanceof Refusal) return [];
      throw error;
    }
  });
  return statuses.sort((a, b) => (a.startedAt < b.startedAt ? 1 : -1));
}

export function unfinishedRecords(home: Home): RunRecord[] {
  const isMarker = (name: string): boolean =>
    !name.endsWith('.tmp') && !!entryAt(home.path('unfinished', name))?.isFile();
  const markers = listFolder(home.path('unfinished')).filter(isMarker);
  const ids = markers.flatMap((name) => readIfPresent(home.path('unfinished', name))?.toString() ?? []);
  return ids.map((id) => new RunRecord(home, id));
}

function readStatus<S extends Status>(path: string): S | null {
  try {
    const status = readJson<S>(path);
    if (!status || status.format <= RECORD_FORMAT) return status && withLaterFields(status);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Refusal('damaged_record', `${path} is damaged. Restore it from a backup, or remove its folder.`);
  }
  throw new Refusal('newer_record', `${path} was written by a newer Improve. Upgrade to read it.`);
}
