// What a person can do about a run that waits or has ended, cheapest first. No ending is without one.

import { shellWord } from '../../base/text/plain.js';
import { isOtherTools } from '../../plan/formats/names.js';
import { traitsOf } from '../commands.js';
import { commandFor } from '../moves.js';
import { hasReached, type Status } from './common.js';
import { blocks } from './findings.js';
import { isRun, NO_PLAN_FILE, type RunStatus } from './run.js';

export interface NextStep {
  /** Reads on with ", run:" and the command. */
  purpose: string;
  command: string;
}

/** None for an approved run, and for one that is at work. */
export function nextSteps(run: RunStatus): NextStep[] {
  const steps = run.phase === 'waiting' ? whileWaiting(run) : run.phase === 'finished' ? afterItsEnd(run) : [];
  return steps.flatMap((step) => (step ? [{ purpose: step[0], command: step[1] }] : []));
}

/** The `next` of a status that has just finished. */
export function nextCommand(status: Status): string | null {
  return isRun(status) ? (nextSteps(status)[0]?.command ?? null) : status.next;
}

type Offer = [purpose: string, command: string] | false | undefined;

function whileWaiting(run: RunStatus): Offer[] {
  const { id, reason, moves, command, next } = run;
  const on = (move: string, rest = ''): string => `${commandFor(move, id)}${rest}`;
  if (reason === 'workflow_lost') {
    const hasWork = traitsOf(run).commits && (run.follows !== null || hasReached(run, 'executing'));
    return [hasWork && ['To have its work checked and reviewed', on('recheck')], ['To close its record', on('cancel')]];
  }
  if (moves.includes('approve')) {
    return [
      [reason === 'held' ? 'To commit it' : 'To commit it once that is fixed', on('approve')],
      moves.includes('revise') && ['To send it back to the executor', on('revise', ' "WHAT TO CHANGE"')],
      ['To have your own edits to its worktree checked', on('recheck')],
      ['To give it up', on('reject')],
    ];
  }
  if (reason === 'environment_preflight_failed') {
    return [
      ['To continue once that is fixed, also by a change to "setup" or "gates"', on('continue')],
      [
        'To continue with this shell\'s variables, and "allow", "passEnv" or "services" as they are now',
        on('continue', ' --refresh-env'),
      ],
      traitsOf(run).followsARun
        ? ['To start over after changing the plan', `${on('cancel')} && ${repeat({ id, command })}`]
        : ['To be able to start over with another plan', on('cancel')],
    ];
  }
  if (reason === 'provider_refused') {
    return [
      ['To continue once the provider accepts it', on('continue')],
      ['To continue with the key and the models that you have set since', on('continue', ' --refresh-env')],
    ];
  }
  return [!!next && ['To continue', next]];
}

function afterItsEnd(run: RunStatus): Offer[] {
  const { id, outcome, reason, cause, plan, rounds, branch, against } = run;
  if (outcome === 'DONE' || (outcome === 'APPROVE' && reason !== 'checkpoint_gone')) return [];
  const hasPlan = plan.path !== NO_PLAN_FILE;
  const { commits, hasExecutor, followsARun, startsAfresh } = traitsOf(run);
  if (!commits) {
    const flags = [against && `--base ${shellWord(against)}`, hasPlan && `--plan ${shellWord(plan.path)}`];
    const again = [commandFor('review', branch), ...flags].filter(Boolean).join(' ');
    return [[cause ? 'After you have committed a fix' : 'To try again', again]];
  }

  const recheck = commandFor('recheck', id);
  const waive = (what: string): string => `${recheck} --waive ${shellWord(what)} --reason "WHY"`;
  const execute = hasPlan ? commandFor('execute', plan.path) : 'improve execute --task "THE TASK"';
  const isRewritable = hasPlan && !isOtherTools(plan.path);
  const replan: Offer = isRewritable && ['To have the plan corrected', commandFor('review-plan', plan.path)];
  const startOver: Offer = run.earlierCheckpoint
    ? ['To ask for something else, from the last checkpoint', repeat({ id, command: 'amend' })]
    : [
        'To start over, which costs tokens again',
        outcome === 'CANCELLED' && !run.follows ? execute : `${execute} --again`,
      ];
  if (reason === 'checkpoint_gone') return [startOver];
  const byHand: Offer = ['After you have finished the work in its worktree', recheck];
  const { gates = [], findings = [], outOfScope: [stray] = [] } = rounds.at(-1) ?? {};
  const failed = gates.find(({ passed }) => !passed);

  if (hasExecutor && !hasReached(run, 'executing')) {
    if (followsARun) return [['To try again', repeat(run)]];
    if (reason === 'plan_rejected') return [replan, ['To overrule the plan critic, with "scrutinize" off', execute]];
    return [[outcome === 'CANCELLED' ? 'To start it again' : 'To start it again once that is fixed', execute]];
  }
  if (run.diffstat?.files === 0 && reason !== 'executor_stopped')
    return [startOver, ['After you have done the work in its worktree yourself', recheck]];
  if (cause === 'gate' || cause === 'scope') {
    return [
      [`After you have fixed its worktree, or corrected the ${cause}`, recheck],
      failed && ['If the gate is wrong', waive(failed.command)],
      !!stray && ['If the path belongs to the work', waive(stray)],
      !!run.earlierCheckpoint && startOver,
    ];
  }
  if (cause === 'review') {
    const split: Offer = ['To have the plan split', commandFor('reconcile --split', id)];
    const objections = findings.filter(blocks).map((finding) => `--waive ${finding.id}`);
    return [
      ['After you have fixed that in its worktree', recheck],
      objections.length > 0 && [
        'To commit it as it is, at no cost',
        `${recheck} ${objections.join(' ')} --reason "WHY"`,
      ],
      isRewritable && !run.earlierCheckpoint ? split : startOver,
    ];
  }
  if (reason === 'executor_stopped') {
    return [
      ['To answer it, and have it go on', commandFor('answer', id)],
      byHand,
      startsAfresh && isRewritable ? replan : startOver,
    ];
  }
  if (cause) return [startOver, byHand];
  if (reason === 'rejected') return [['After you have changed its worktree', recheck], startOver];
  return [['To have its worktree checked and reviewed, as it is or as you finish it', recheck], startOver];
}

function repeat({ id, command }: Pick<RunStatus, 'id' | 'command'>): string {
  return `${commandFor(command, id)}${command === 'amend' ? ' "WHAT TO CHANGE"' : ''}`;
}
