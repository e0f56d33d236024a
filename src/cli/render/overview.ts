import { basename, dirname } from 'node:path';
import { duration } from '../../base/text/duration.js';
import { oneLine, plain, shellWord } from '../../base/text/plain.js';
import type { Overview } from '../../client/overview.js';
import type { View } from '../../client/status.js';
import type { ScheduleView } from '../../features/schedule/view.js';
import { commandFor } from '../../model/moves.js';
import { nextSteps } from '../../model/status/next-steps.js';
import { isRun } from '../../model/status/run.js';
import { indent, state, table, timeIn } from './format.js';
import { nightLines, troubleLines } from './schedules.js';
import type { Style } from './style.js';
import { styleFor } from './style.js';

const LATEST_LANDED = 5;
const MAX_ATTENTION = 3;
/** A person must read all of these to act on them. */
const TOLD_IN_FULL = ['executor_stopped', 'auth_failed', 'provider_refused', 'question'];

type Note = string | false | null | undefined;

/** The morning's view. Each row begins with its id, where shell completion finds it. */
export function renderOverview(overview: Overview, all: boolean): string {
  const style = styleFor(process.stdout);
  const { schedules, needsYou, working, readyToLand, pullRequests, landed, reverted, rest } = overview;
  const entries = <V extends View>(views: V[], notesOn: (view: V) => Note[] = () => []): string[] =>
    table(views.map((view) => rowOf(view, style))).map((row, at) => entry(row, notesOn(views[at] as V)));
  const group = (title: string, items: string[], ...after: Note[]): string | false =>
    items.length > 0 && [style.bold(`${title} (${items.length})`), ...items, ...after].filter(Boolean).join('\n');
  const scheduleEntry = (one: ScheduleView): string =>
    entry(`Schedule ${oneLine(one.name)}`, [...nightLines(one).map(style.dim), ...troubleLines(one, style)]);

  const hidden = all ? 0 : rest.length + landed.slice(LATEST_LANDED).length;
  const isIdle = [needsYou, working, readyToLand, pullRequests, landed, reverted].every(({ length }) => length === 0);
  const landAll = `improve land ${readyToLand.map(({ id }) => shellWord(id)).join(' ')}`;
  const parts = [
    group('Needs you', [
      ...schedules.filter(({ trouble }) => trouble).map(scheduleEntry),
      ...entries(needsYou, (view) => whatItNeeds(view, style)),
    ]),
    group(
      'Ready to land',
      entries(readyToLand, (view) => attentionLines(view, style)),
      `To take ${readyToLand.length > 1 ? 'them' : 'it'}, run: ${style.bold(landAll)}`,
    ),
    group(
      'Working',
      entries(working, ({ retryAt }) => [retryAt && `It continues at ${timeIn(retryAt)}.`]),
    ),
    group(
      'Pull requests',
      entries(pullRequests, ({ pullRequest }) => [
        oneLine(pullRequest?.url ?? ''),
        pullRequest?.mergedInto &&
          `It was merged into ${oneLine(pullRequest.mergedInto)}, and has not reached its target.`,
      ]),
    ),
    group('Landed', entries(all ? landed : landed.slice(0, LATEST_LANDED))),
    group(
      'Reverted',
      entries(reverted, ({ id }) => [`To land it once more, run: ${style.bold(`${commandFor('land', id)} --again`)}`]),
    ),
    group('Schedules', schedules.filter(({ trouble }) => !trouble).map(scheduleEntry)),
    all && group('The rest', entries(rest)),
    isIdle && `${rest.length ? 'Nothing here is open' : 'No runs yet'}. To start a run, run: improve execute PLAN`,
    hidden > 0 && `To list ${hidden} more, run: improve status --all`,
    overview.damaged.map((file) => damageWarning(file, style)).join('\n'),
    working.find(({ stalled }) => stalled)?.stalled,
  ];
  return parts.filter(Boolean).join('\n\n');
}

function entry(row: string, notes: Note[]): string {
  return [row, ...notes.flatMap((note) => (note ? indent(note) : []))].join('\n');
}

function rowOf(view: Overview['needsYou'][number], style: Style): string[] {
  const age = `${duration(Date.now() - Date.parse(view.startedAt))} ago`;
  return [
    oneLine(view.id),
    view.leftOut ? style.red('not landed') : state(view, style),
    style.dim(age),
    oneLine(view.title, 60),
  ];
}

function whatItNeeds(view: Overview['needsYou'][number], style: Style): Note[] {
  const { leftOut, detail, reason, outage } = view;
  const [step = { purpose: 'To continue', command: view.next ?? commandFor('status', view.id) }] = leftOut
    ? [leftOut.step]
    : isRun(view)
      ? nextSteps(view)
      : [];
  const why = leftOut
    ? `It was ${leftOut.why}`
    : (detail ?? (outage && 'Its sign-in has failed, and it is trying again.'));
  return [
    why && (TOLD_IN_FULL.includes(String(reason)) ? plain(why) : style.dim(oneLine(why, 240))),
    ...(reason === 'held' ? attentionLines(view, style) : []),
    isRun(view) && step.command.includes(' recheck ') && style.dim(`Worktree: ${view.worktree}`),
    `${step.purpose}, run: ${style.bold(step.command)}`,
    isRun(view) &&
      !view.checkpoint &&
      view.earlierCheckpoint &&
      `To take its earlier checkpoint, run: ${commandFor('land', view.id)}`,
  ];
}

function attentionLines(view: View, style: Style): string[] {
  const texts = isRun(view) ? view.attention.map(({ text }) => text) : [];
  const more =
    texts.length > MAX_ATTENTION
      ? [`To see ${texts.length - MAX_ATTENTION} more, run: ${commandFor('status', view.id)}`]
      : [];
  return [...texts.slice(0, MAX_ATTENTION).map((text) => `${style.yellow('!')} ${oneLine(text, 200)}`), ...more];
}

function damageWarning(file: string, style: Style): string {
  return `${style.yellow('warning:')} ${oneLine(file, 1000)} is damaged. To rebuild it, run: improve status ${oneLine(basename(dirname(file)))}`;
}
