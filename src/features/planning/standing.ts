import { listOf, squeeze } from '../../base/text/plain.js';
import { commandFor } from '../../model/moves.js';
import { reasonInWords } from '../../model/status/cause.js';
import { nextCommand } from '../../model/status/next-steps.js';
import { isOwnersStop, ownPartOf } from '../../plan/index-cell.js';
import { readDocument } from '../../plan/markdown/document.js';
import { inScope } from '../../plan/scope.js';
import { blocksOf } from '../../plan/sections.js';
import type { Backlog, PlanFile } from '../../system/backlog/folder.js';
import { changedPaths } from '../../system/git/diff.js';
import { fileAt, findCommit, type Repository } from '../../system/git/repository.js';
import { readPublished } from '../../system/store/pull-requests.js';
import { isHeldBack } from '../../work/change/held-back.js';
import { REVERTED_CELL } from '../../work/change/index-status.js';
import type { Target } from '../../work/change/target.js';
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
    | 'reverted'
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
  head: Target;
}

export async function standingOf(facts: Facts, file: PlanFile): Promise<Standing> {
  const { backlog, head } = facts;
  const row = backlog.rowOf(file.path);
  const status = row?.status ?? 'TODO';
  const isOwners = !!row && (status === 'UNKNOWN' || isOwnersStop(row.cell));
  const unless = (said: string, cell = said): string | null => (status === said || isOwners ? null : cell);
  if (status === 'REJECTED') return standing('closed', '');

  const [last] = head.changes.runsOfPlan(file.path);
  const passed = head.changes.standingForFile(backlog, file);
  const state = passed && (await head.presenceOf(passed)).state;
  const branch = passed?.change.branch;
  if (passed && state === 'reverted' && last?.phase === 'finished') {
    const cell = isOwners || ownPartOf(row?.cell ?? '') === REVERTED_CELL ? null : REVERTED_CELL;
    return standing(
      'reverted',
      `The work of ${branch} was landed, and has been reverted.`,
      cell,
      `${commandFor('land', passed.run.id)} --again`,
    );
  }
  if (status === 'DONE') {
    return standing(
      'closed',
      state === 'absent' ? `It is marked DONE, but HEAD does not hold the work of ${branch}.` : '',
    );
  }
  if (last && last.phase !== 'finished') {
    // The row goes on speaking of a checkpoint that stands.
    const cell = last.earlierCheckpoint ? null : unless('IN PROGRESS');
    return standing('running', `${last.id} is ${last.phase}.`, cell, last.next);
  }
  if (state === 'landed') return standing('merged', `HEAD holds the work of ${branch}.`, unless('DONE'));
  if (state === 'gone') {
    return standing(
      'stale',
      'Its checkpoint no longer exists.',
      unless('TODO'),
      commandFor('execute --again', file.path),
    );
  }
  if (passed && isHeldBack(passed.change, row))
    return standing('blocked', 'It is checkpointed, and its row holds it back.');
  const link = passed && readPublished(passed.change.recordOf(passed.run))?.link;
  if (link && link.state !== 'closed') {
    const next = link.state === 'merged' && !link.mergedInto ? 'git pull && improve reconcile' : null;
    return standing('implemented', `Its pull request is ${link.state}: ${link.url}`, unless('IMPLEMENTED'), next);
  }
  if (passed) {
    return standing(
      'implemented',
      'It is checkpointed, and not merged.',
      unless('IMPLEMENTED'),
      commandFor('land', passed.run.id),
    );
  }

  const failed = head.changes.runOfText(file.hash);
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
async function movedOn({ repository, head: { tip: head } }: Facts, file: PlanFile): Promise<Standing | null> {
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
