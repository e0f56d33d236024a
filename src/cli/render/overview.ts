import { basename, dirname } from 'node:path';
import { duration } from '../../base/text/duration.js';
import { oneLine } from '../../base/text/plain.js';
import type { Overview, View } from '../../client/index.js';
import { commandFor } from '../../model/moves.js';
import { nextSteps } from '../../model/status/next-steps.js';
import { isRun } from '../../model/status/run.js';
import { state, table } from './format.js';
import { type Style, styleFor } from './style.js';

const LATEST_LANDED = 5;

/** The morning's view. Each row begins with its id, where shell completion finds it. */
export function renderOverview(overview: Overview, all: boolean): string {
  const style = styleFor(process.stdout);
  const { needsYou, working, readyToLand, pullRequests, landed, reverted, rest } = overview;
  const group = (
    title: string,
    views: View[],
    notesOn: (view: View) => (string | false)[] = () => [],
  ): string | false => {
    const rows = table(views.map((view) => rowOf(view, style)));
    const lines = views.flatMap((view, at) => [
      rows[at],
      ...notesOn(view).flatMap((note) => (note ? `  ${note}` : [])),
    ]);
    return views.length > 0 && [style.bold(`${title} (${views.length})`), ...lines].join('\n');
  };
  const hidden = all ? 0 : rest.length + landed.slice(LATEST_LANDED).length;
  const isIdle = [needsYou, working, readyToLand, pullRequests, landed, reverted].every(({ length }) => length === 0);

  const parts = [
    group('Needs you', needsYou, (view) => {
      const [step = { purpose: 'To continue', command: String(view.next) }] = isRun(view) ? nextSteps(view) : [];
      return [
        !!view.detail && style.dim(oneLine(view.detail, 160)),
        isRun(view) && step.command.includes(' recheck ') && style.dim(`Worktree: ${view.worktree}`),
        `${step.purpose}, run: ${style.bold(step.command)}`,
      ];
    }),
    group('Working', working, ({ retryAt }) => [!!retryAt && `It continues at ${new Date(retryAt).toLocaleString()}.`]),
    group('Ready to land', readyToLand, ({ id }) => [`To take it, run: ${style.bold(commandFor('land', id))}`]),
    group('Pull requests', pullRequests, ({ pullRequest }) => [oneLine(String(pullRequest?.url))]),
    group('Landed', all ? landed : landed.slice(0, LATEST_LANDED)),
    group('Reverted', reverted, ({ id }) => [
      `To land it once more, run: ${style.bold(`${commandFor('land', id)} --again`)}`,
    ]),
    all && group('The rest', rest),
    isIdle && `${rest.length ? 'Nothing here is open' : 'No runs yet'}. To start a run, run: improve execute PLAN`,
    hidden > 0 && `To list ${hidden} more, run: improve status --all`,
    overview.damaged
      .map(
        (file) =>
          `${style.yellow('warning:')} ${oneLine(file, 1000)} is damaged. To rebuild it, run: improve status ${oneLine(basename(dirname(file)))}`,
      )
      .join('\n'),
    working.find(({ stalled }) => stalled)?.stalled,
  ];
  return parts.filter(Boolean).join('\n\n');
}

function rowOf(view: View, style: Style): string[] {
  const age = `${duration(Date.now() - Date.parse(view.startedAt))} ago`;
  return [oneLine(view.id), state(view, style), style.dim(age), oneLine(view.title, 60)];
}
