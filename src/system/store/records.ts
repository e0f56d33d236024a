import { realpathSync, rmSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { Refusal } from '../../base/errors.js';
import {
  entryAt,
  listFolder,
  makeFolder,
  readIfPresent,
  readJson,
  readJsonIfWhole,
  writeAtomically,
  writeJson,
  writeOnce,
} from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { Env } from '../../base/programs.js';
import type { Cast } from '../../model/agent-choice.js';
import { commandFor } from '../../model/moves.js';
import { RECORD_FORMAT, type Status } from '../../model/status/common.js';
import { asLost } from '../../model/status/lost.js';
import { upgradeSpec, upgradeStatus } from '../../model/upgrade.js';
import { NO_USAGE, sumUsage, type Usage, usageSince } from '../../model/usage.js';
import { listJobs } from '../process/job.js';
import { jobFiles } from '../process/job-files.js';
import { waitingJobs } from '../process/queue.js';
import type { Home } from './home.js';

/** What a job is doing at this moment. */
export interface LiveJob {
  label: string;
  doing: string;
  startedAt: string;
  /** Set until its turn has come. */
  waiting?: boolean;
}

const SILENCE_TO_SHOW_MS = 2 * 60_000;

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
    return this.checkout(repository, this.workName);
  }

  checkout(repository: string, name: string): string {
    return join(realpathSync(makeFolder(resolve(this.home.root, this.checkouts(repository)))), name);
  }

  /** Its private package caches. They need a path without a space as much as its checkouts do. */
  cache(...parts: string[]): string {
    const folder = this.notedCheckouts();
    return join(folder && isAbsolute(folder) ? join(folder, `${this.name}.cache`) : this.path('cache'), ...parts);
  }

  /** Fixes where its checkouts go. A folder in the home is noted relative to that, so that the home can move. */
  placeCheckouts(folder: string | undefined): void {
    if (folder) writeOnce(this.path('checkouts'), folder);
  }

  checkouts(repository: string): string {
    return this.notedCheckouts() || relative(this.home.root, this.home.worktrees(repository));
  }

  /** Comes before `create`. If that never follows, the earlier run has no successor after all. */
  takeOver(earlier: RunRecord, repository: string): void {
    this.placeCheckouts(earlier.checkouts(repository));
    writeAtomically(this.path('work-name'), earlier.workName);
    this.noteCast(earlier.cast());
    this.succeed(earlier);
  }

  succeed(earlier: RunRecord): void {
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
  create<Spec extends { checkouts?: string }>(status: Status, spec: Spec, env: Env): void {
    this.placeCheckouts(spec.checkouts);
    this.saveSpec(spec);
    this.saveEnvironment(env);
    this.save(status);
  }

  status<S extends Status = Status>(): S | null {
    return readStatus<S>(this.home, this.path());
  }

  /** For those who look after many runs, and must not stop at one. */
  statusIfWhole(): Status | null {
    try {
      return this.status();
    } catch (error) {
      if (error instanceof Refusal) return null;
      throw error;
    }
  }

  save(status: Status): void {
    if (!this.isDamaged() && status.revision <= (this.status()?.revision ?? -1)) return;
    const marker = this.home.path('unfinished', this.name);
    if (status.phase !== 'finished' && !readIfPresent(marker)) writeAtomically(marker, this.id);
    writeJson(this.path('status.json'), status);
    if (status.phase === 'finished') rmSync(marker, { force: true });
  }

  /** Saves a status that has come through Temporal, which does not get to say whose record this is. */
  update(status: Status): void {
    const known = this.isDamaged()
      ? {
          ...status,
          id: this.id,
          repository: this.spec<{ repository: { root: string } }>().repository.root,
          host: this.home.host(),
        }
      : this.status();
    const { id, kind, repository, host } = known ?? {};
    if (id && kind && repository && host) this.save({ ...status, id, kind, repository, host });
  }

  /** How `clean` judged its work when it removed the branch. */
  cleanedAs(): string | undefined {
    return readIfPresent(this.path('cleaned'))?.toString();
  }

  /** The commit that had brought its checkpoint to the user's branch, when `clean` removed its own. */
  landedAs(): string | undefined {
    return readIfPresent(this.path('landed-as'))?.toString();
  }

  /** The hash of the plan's folder as the checkpoint has it, if the run has edited its documents. */
  planAsLeft(): string | undefined {
    return readIfPresent(this.path('plan-as-left'))?.toString();
  }

  notePlanAsLeft(hash: string): void {
    writeAtomically(this.path('plan-as-left'), hash);
  }

  isDamaged(): boolean {
    return !!entryAt(this.path('status.json')) && !readJsonIfWhole(this.path('status.json'));
  }

  /** Only a note beside the status, since the workflow may be on a server that comes back. */
  noteLost(isLost: boolean): void {
    if (!isLost) rmSync(this.path('lost'), { force: true });
    else if (!entryAt(this.path('lost'))) writeAtomically(this.path('lost'), '');
  }

  spec<T>(): T {
    const spec = readJson<object>(this.path('spec.json'));
    if (!spec) throw new Refusal('no_such_run', `This installation has no record of ${this.id}.`);
    return upgradeSpec<T>(spec);
  }

  specIfWhole<T>(): T | null {
    const spec = readJsonIfWhole<object>(this.path('spec.json'));
    return spec && upgradeSpec<T>(spec);
  }

  saveSpec(spec: object): void {
    writeJson(this.path('spec.json'), spec);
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
    const known = readJsonIfWhole<Usage>(file) ?? NO_USAGE;
    const keys = ['inputTokens', 'outputTokens', 'dollars'] as const;
    const hasGrown = keys.some((key) => (usage[key] ?? 0) > (known[key] ?? 0));
    if (hasGrown && usage.inputTokens >= known.inputTokens) writeJson(file, usage);
  }

  threadUsage(thread: string): Usage | null {
    return readJsonIfWhole<Usage>(this.path('threads', `${safeName(thread)}.json`));
  }

  /** For a thread that this run continues: these tokens were paid by an earlier run. */
  inheritThread(thread: string, usage: Usage): void {
    writeJson(this.path('inherited-usage.json'), usage);
    this.noteUsage(thread, usage);
  }

  usage(): Usage {
    const files = listFolder(this.path('threads')).filter((name) => name.endsWith('.json'));
    const total = sumUsage(files.flatMap((name) => readJsonIfWhole<Usage>(this.path('threads', name)) ?? []));
    return usageSince(readJsonIfWhole<Usage>(this.path('inherited-usage.json')) ?? NO_USAGE, total);
  }

  /** Empty for the first release's runs. */
  cast(): Cast {
    return readJsonIfWhole<Cast>(this.path('agents.json')) ?? {};
  }

  noteCast(cast: Cast): void {
    writeJson(this.path('agents.json'), { ...this.cast(), ...cast });
  }

  noteDoing(key: string, doing: string): void {
    writeAtomically(join(this.job(key), 'doing'), doing);
  }

  /** The jobs that are running, and then those that wait for their turn. */
  live(): LiveJob[] {
    const running = listJobs(this.path('jobs')).filter(({ exit }) => !exit);
    return [
      ...running.map(({ folder, claim: { label, startedAt, isWatchedForSilence } }) => {
        const silentMs = isWatchedForSilence
          ? Date.now() - (entryAt(jobFiles(folder).stdout)?.mtimeMs ?? Date.now())
          : 0;
        const silence = silentMs >= SILENCE_TO_SHOW_MS ? `(silent for ${Math.floor(silentMs / 60_000)} min)` : '';
        return { label, doing: `${readIfPresent(join(folder, 'doing')) ?? ''} ${silence}`.trim(), startedAt };
      }),
      ...waitingJobs(this.path('jobs')).map(({ label, why, since }) => ({
        label,
        doing: why,
        startedAt: since,
        waiting: true,
      })),
    ];
  }

  private notedCheckouts(): string | undefined {
    return readIfPresent(this.path('checkouts'))?.toString();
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
  return readRecords(home).statuses;
}

/** One record that cannot be read does not hide the others. */
export function readRecords(home: Home): { statuses: Status[]; damaged: RunRecord[] } {
  const damaged: RunRecord[] = [];
  const statuses = listFolder(home.path('runs')).flatMap((name) => {
    try {
      return readStatus(home, home.path('runs', name)) ?? [];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.code === 'damaged_record') damaged.push(new RunRecord(home, idOfUnfinished(home, name)));
      return [];
    }
  });
  return { statuses: statuses.sort((a, b) => (a.startedAt < b.startedAt ? 1 : -1)), damaged };
}

function idOfUnfinished(home: Home, name: string): string {
  return readIfPresent(home.path('unfinished', name))?.toString() || name;
}

export function unfinishedRecords(home: Home): RunRecord[] {
  const isMarker = (name: string): boolean =>
    !name.endsWith('.tmp') && !!entryAt(home.path('unfinished', name))?.isFile();
  const markers = listFolder(home.path('unfinished')).filter(isMarker);
  return markers.map((name) => new RunRecord(home, idOfUnfinished(home, name)));
}

function readStatus<S extends Status>(home: Home, folder: string): S | null {
  const path = join(folder, 'status.json');
  const stored = readJsonIfWhole<S>(path);
  if (!stored && !entryAt(path)) return null;
  // It may have been written between the two looks.
  const status = stored ?? readJsonIfWhole<S>(path);
  if (!status)
    throw new Refusal('damaged_record', `${path} is damaged. Restore it from a backup, or remove its folder.`);
  if (status.format > RECORD_FORMAT)
    throw new Refusal('newer_record', `${path} was written by a newer Improve. Upgrade to read it.`);
  const current = inThisHome(home, upgradeStatus(status));
  return status.phase !== 'finished' && entryAt(join(folder, 'lost')) ? asLost(current) : current;
}

/** A status names its worktree by the path that the home had at the time. */
function inThisHome<S extends Status>(home: Home, status: S): S {
  const was = 'worktree' in status ? String(status.worktree) : '';
  if (!was || was.startsWith(`${home.root}/`) || entryAt(was)) return status;
  const worktree = home.path('worktrees', ...was.split('/').slice(-2));
  return entryAt(worktree) ? { ...status, worktree } : status;
}
