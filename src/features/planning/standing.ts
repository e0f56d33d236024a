import { listOf, squeeze } from '../../base/text/plain.js';
import { commandFor } from '../../model/moves.js';
import { reasonInWords } from '../../model/status/cause.js';
import { nextCommand } from '../../model/status/next-steps.js';
import type { RunStatus } from '../../model/status/run.js';
import { readDocument } from '../../plan/markdown/document.js';
import { inScope } from '../../plan/scope.js';
import { blocksOf } from '../../plan/sections.js';
import type { Backlog, PlanFile } from '../../system/backlog/folder.js';
import { changedPaths } from '../../system/git/diff.js';
import { fileAt, findCommit, type Repository } from '../../system/git/repository.js';
import { checkpointedRun, runOfText } from '../../work/change/earlier-runs.js';
import { hasLanded } from '../../work/change/landed.js';
import { hasOwnFormat, replanCommand } from './writing/review.js';

const MAX_FILES_COMPARED = 200;

/** Where a plan really stands. */
export interface Standing {
  state:
    | 'current'
    | 'closed'
    | 'running'
    | 'implemented'
    | 'merged'
    | 'blocked'
    | 'drifted'
    | 'fixed_elsewhere'
    | 'stale';
  detail: string;
  /** What its status cell should say, if git or a record proves it wrong. */
  cell: string | null;
  next: string | null;
  /** Whether `next` is a review of the plan. */
  needsReview: boolean;
}

export interface Facts {
  repository: Repository;
  backlog: Backlog;
  head: string;
  /** Newest first. */
  runs: RunStatus[];
}

export async function standingOf(facts: Facts, file: PlanFile): Promise<Standing> {
  const status = facts.backlog.rowOf(file.path)?.status ?? 'TODO';
  const runs = facts.runs.filter(({ plan }) => plan.path === file.path);
  const unless = (said: string, cell = said): string | null => (status === said || status === 'UNKNOWN' ? null : cell);
  const [last] = runs;
  const passed = checkpointedRun(runs, facts.backlog, file);
  const isMerged =
    !!passed && status !== 'REJECTED' && (await hasLanded(facts.repository, passed.checkpoint, facts.head));

  if (status === 'REJECTED') return standing('closed', '');
  if (status === 'DONE') {
    const isAstray = passed && !isMerged;
    return standing(
      'closed',
      isAstray ? `It is marked DONE, but HEAD does not hold the work of ${passed.branch}.` : '',
    );
  }
  if (last && last.phase !== 'finished') {
    return standing('running', `${last.id} is ${last.phase}.`, unless('IN PROGRESS'), last.next);
  }
  if (passed) {
    if (isMerged) return standing('merged', `HEAD holds the work of ${passed.branch}.`, 'DONE');
    if (await findCommit(facts.repository, passed.checkpoint)) {
      return standing(
        'implemented',
        'It is checkpointed, and not merged.',
        unless('IMPLEMENTED'),
        commandFor('land', passed.id),
      );
    }
    return standing(
      'stale',
      'Its checkpoint no longer exists.',
      unless('TODO'),
      commandFor('execute --again', file.path),
    );
  }

  const failed = runOfText(runs, file.hash);
  if (failed) {
    const cell = `BLOCKED (${reasonInWords(failed)})`;
    const needsReview = failed.reason === 'plan_rejected' || failed.reason === 'executor_stopped';
    return {
      ...standing(
        'blocked',
        `${failed.id} ended with ${failed.reason}${failed.cause ? ` (${reasonInWords(failed)})` : ''}.`,
        unless('BLOCKED', cell),
        nextCommand(failed),
      ),
      needsReview,
    };
  }
  if (status === 'IN PROGRESS' || status === 'IMPLEMENTED') {
    // With no record at all, a person or another machine may be at work.
    return standing('stale', `It is marked ${status}, but no run here confirms that.`, last ? 'TODO' : null);
  }
  if (status === 'BLOCKED' && last && last.plan.hash !== file.hash) {
    return outdated('stale', 'It was edited after the run that blocked it.', file);
  }
  const moved = await movedOn(facts, file);
  // That is a guess, so it is never DONE. It does keep a batch from paying to find out.
  if (moved?.state === 'fixed_elsewhere' && status === 'TODO')
    return { ...moved, cell: 'BLOCKED (perhaps fixed elsewhere)' };
  return moved ?? unusable(facts, file) ?? standing(status === 'BLOCKED' ? 'blocked' : 'current', '');
}

function standing(
  state: Standing['state'],
  detail: string,
  cell: string | null = null,
  next: string | null = null,
): Standing {
  return { state, detail, cell, next, needsReview: false };
}

function outdated(state: Standing['state'], detail: string, { path, plan }: PlanFile): Standing {
  return { ...standing(state, detail, null, replanCommand(path, plan)), needsReview: !hasOwnFormat(plan) };
}

/** Whether the code has changed under the plan and, if so, whether all that it quotes of its own files is gone. */
async function movedOn({ repository, head }: Facts, file: PlanFile): Promise<Standing | null> {
  const { plan, text } = file;
  if (!plan.plannedAt) return null;
  const then = await findCommit(repository, plan.plannedAt);
  if (!then) return outdated('stale', `It was planned at ${plan.plannedAt}, which is not a commit here.`, file);
  const changed = (await changedPaths(repository, then, head)).filter((other) => inScope(plan, other));
  if (!changed.length) return null;

  const contentAt = async (commit: string): Promise<string> => {
    const texts: (string | null)[] = [];
    for (const path of changed.slice(0, MAX_FILES_COMPARED)) texts.push(await fileAt(repository, commit, path));
    return squeeze(texts.join('\n'));
  };
  const [before, now] = await Promise.all([contentAt(then), contentAt(head)]);
  const quoted = blocksOf(readDocument(text), 'currentState')
    .flatMap((block) => (block.kind === 'code' ? squeeze(block.text) : []))
    .filter((excerpt) => excerpt && before.includes(excerpt));
  if (quoted.length && !quoted.some((excerpt) => now.includes(excerpt))) {
    return outdated('fixed_elsewhere', `The code that it quotes is gone from ${listOf(changed, 3)}.`, file);
  }
  return outdated('drifted', `${listOf(changed, 3)} changed since ${then.slice(0, 7)}.`, file);
}

function unusable({ backlog }: Facts, file: PlanFile): Standing | null {
  const error = file.plan.problems.find(({ severity }) => severity === 'error');
  if (error) return standing('stale', error.message);
  const lost = backlog.ordering(file).dependsOn.find((id) => {
    const { files, row } = backlog.neighbour(file, id);
    return row ? row.status === 'REJECTED' : !files.length;
  });
  return lost ? standing('stale', `It depends on ${lost}, which is rejected or gone. Correct its "Depends on".`) : null;
}
