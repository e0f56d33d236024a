import { readSlice } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import { commandFor } from '../../model/moves.js';
import { assurancesOf } from '../../model/status/assurance.js';
import { type BatchStatus, type Entry, isBatch } from '../../model/status/batch.js';
import type { Status } from '../../model/status/common.js';
import { isIntegration } from '../../model/status/integrate.js';
import { nextCommand } from '../../model/status/next-steps.js';
import { isRun, type RunStatus } from '../../model/status/run.js';
import { sumUsage } from '../../model/usage.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord, withSuccessor } from '../../system/store/records.js';
import { Change } from '../../work/change/change.js';
import { readReport, roundPath } from '../../work/run/evidence.js';
import { scrub, withoutKeyBlocks } from '../../work/run/scrub.js';
import { type Account, type PlanAccount, type RunAccount, standingOf } from './account.js';
import { storyOf } from './story.js';
import { markSurvivors } from './survivors.js';

const MAX_DIFF_BYTES = 100_000;
const MAX_ALL_DIFFS_BYTES = 2_000_000;
const MAX_NOTES = 20;

/** The account of any kind of work, from the records on disk alone. */
export function gatherAccount(home: Home, env: Env, status: Status): Account {
  const batch = batchOf(home, status);
  const alone = isRun(status) ? [{ ...nameOf(status), ...NO_TIES, ...outcomeOf(home, status, MAX_DIFF_BYTES) }] : [];
  const plans = batch ? batch.entries.map((entry) => planOf(home, batch, entry)) : alone;
  const paidFor = plans.flatMap(({ run, inherited }) => (run && !inherited ? [run] : []));
  const { id, kind, title, phase, outcome, reason, detail, warnings, startedAt } = status;
  const change = isRun(status) ? Change.of(home, status) : null;
  const shared = warningsOfSeveral(plans);
  for (const { run } of plans) if (run) run.warnings = run.warnings.filter((warning) => !shared.includes(warning));
  const account: Account = {
    id,
    kind,
    title,
    phase,
    outcome,
    reason,
    detail,
    startedAt,
    change: change && { runs: change.runs.map((run) => run.id), usage: change.usage },
    cause: isRun(status) ? status.cause : null,
    warnings: isRun(status) ? [] : [...new Set([...warnings, ...(batch?.warnings ?? []), ...shared])],
    // A run that its batch left waiting may have spent more since.
    usage: isBatch(status) ? sumUsage(paidFor.map(({ usage }) => usage)) : (change ?? status).usage,
    updatedAt: String(
      [status, ...paidFor]
        .map(({ updatedAt }) => updatedAt)
        .sort()
        .at(-1),
    ),
    integration: isIntegration(status)
      ? { branch: status.branch, plans: status.plans, failures: status.failures }
      : null,
    plans,
  };
  const ids = [id, ...plans.flatMap(({ run }) => run?.story.map((chapter) => chapter.id) ?? [])];
  const records = [...new Set(ids)].map((known) => new RunRecord(home, known));
  return scrub(account, { home, repository: status.repository, env, records });
}

function warningsOfSeveral(plans: PlanAccount[]): string[] {
  const seen = new Set<string>();
  const all = plans.flatMap(({ run }) => run?.warnings ?? []);
  return [...new Set(all.filter((warning) => seen.has(warning) || !seen.add(warning)))];
}

const NO_TIES = { needs: [], after: [], inherited: false };

function batchOf(home: Home, status: Status): BatchStatus | null {
  const named = 'batch' in status && typeof status.batch === 'string' && new RunRecord(home, status.batch).status();
  return [status, named || status].find(isBatch) ?? null;
}

function planOf(home: Home, batch: BatchStatus, entry: Entry): PlanAccount {
  const { needs, stacksOn, follows, own, state, reason } = entry;
  const place = { ...nameOf(entry), needs, after: [...new Set([...stacksOn, ...follows])] };
  const run = new RunRecord(home, entry.run).status<RunStatus>();
  const room = Math.min(MAX_DIFF_BYTES, Math.floor(MAX_ALL_DIFFS_BYTES / batch.entries.length));
  if (run)
    return {
      ...place,
      inherited: !own && run.parent !== batch.id,
      ...outcomeOf(home, Change.of(home, run).current, room, run),
    };
  const why = state === 'pending' ? null : (reason ?? 'record_unavailable');
  return { ...place, inherited: false, standing: why ? 'skipped' : 'pending', reason: why, cause: null, run: null };
}

function nameOf({ plan: { id, title, path } }: Pick<Entry, 'plan'>): Entry['plan'] {
  return { id, title, path };
}

function outcomeOf(
  home: Home,
  status: RunStatus,
  diffBytes: number,
  first?: RunStatus,
): Pick<PlanAccount, 'standing' | 'reason' | 'cause' | 'run'> {
  const record = new RunRecord(home, status.id);
  const { next } = withSuccessor(record, {
    ...status,
    next: status.phase === 'finished' ? nextCommand(status) : status.next,
  });
  const { id, detail, branch, checkpoint, planFindings, deferred, diffstat, warnings, timeline } = status;
  const change = Change.of(home, status);
  // A batch has not paid for the runs before its own.
  const { runs } = change;
  const usage = sumUsage(runs.slice(first ? runs.findIndex((one) => one.id === first.id) : 0).map((one) => one.usage));
  const isToLand = checkpoint && status.phase === 'finished' && !change.recordOf(change.latest).cleanedAs();
  const run: RunAccount = {
    ...{ id, detail, next, branch, checkpoint, planFindings, deferred, diffstat, warnings, timeline, usage },
    startedAt: status.startedAt,
    updatedAt: status.updatedAt,
    proof: status.proof,
    rulings: status.rulings,
    extraPaths: status.extraPaths,
    attention: status.attention,
    agents: record.cast(),
    message: status.message,
    story: storyOf(change),
    land: isToLand ? commandFor('land', id) : null,
    assurances: assurancesOf(status),
    rounds: markSurvivors(status.rounds),
    notes: (readReport(record)?.notes ?? []).slice(0, MAX_NOTES),
    diff: diffOf(record, status, diffBytes),
  };
  return { standing: standingOf(status), reason: status.reason, cause: status.cause, run };
}

/** The patch that the reviewers were given. It is in the record, so it outlasts the branch. */
function diffOf(record: RunRecord, { rounds }: RunStatus, maxBytes: number): RunAccount['diff'] {
  const round = rounds.at(-1);
  const bytes = round && readSlice(roundPath(record, round.name, 'candidate.diff'), 0, maxBytes + 1);
  if (!bytes?.length) return null;
  const truncated = bytes.length > maxBytes;
  // Cut at a line's end, since half a secret would no longer be recognised.
  const text = bytes.subarray(0, truncated ? bytes.lastIndexOf('\n') + 1 : undefined).toString();
  return { text: withoutKeyBlocks(text.replaceAll('\r\n', '\n').trimEnd()), truncated };
}
