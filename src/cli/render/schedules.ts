import { countOf, oneLine } from '../../base/text/plain.js';
import type { ScheduleView } from '../../features/schedule/view.js';
import { firingTime } from '../../features/schedule/view.js';
import { indent, timeIn } from './format.js';
import type { Style } from './style.js';
import { styleFor } from './style.js';

const MAX_WARNINGS = 3;

/** For `schedule list`: each with all that it was given. */
export function renderSchedules(schedules: ScheduleView[]): string {
  const style = styleFor(process.stdout);
  const paragraphs = schedules.map((schedule) => {
    const { name, cron, timezone, repository, host, flags } = schedule;
    const lines = [
      oneLine(`${repository}, on ${host}`, 1000),
      ...(flags.length ? [oneLine(flags.join(' '), 2000)] : []),
      ...nightLines(schedule),
      ...troubleLines(schedule, style),
    ];
    return [
      `${style.bold(oneLine(name))}  ${oneLine(`${cron} (${timezone})`, 600)}`,
      ...lines.map((line) => indent(line)),
    ].join('\n');
  });
  return paragraphs.join('\n\n');
}

/** The last night, the next, and those that were skipped. */
export function nightLines(schedule: ScheduleView): string[] {
  const { name, timezone, branch, isBranchChosen, paused, next, last, failure, summary, skipped, warnings } = schedule;
  const at = last && firingTime(last, name);
  const outcome = failure ? 'It could not start.' : (summary ?? '');
  const upcoming = next ? `Next night: ${timeIn(next, timezone)}${branch ? `, from ${branch}` : ''}.` : '';
  const lines = [
    at ? `Last night: ${timeIn(at, timezone)}. ${outcome}` : 'No night yet.',
    ...warnings.slice(0, MAX_WARNINGS),
    skipped > 0 && `${countOf(skipped, 'night')} skipped, since another had not ended.`,
    paused ? `Paused. To go on, run: improve schedule unpause ${name}` : upcoming,
    isBranchChosen &&
      `It had no branch, and was given ${branch}. To confirm or change that, run: improve schedule edit ${name} --base BRANCH`,
  ];
  return lines.flatMap((line) => (line ? oneLine(line, 600) : []));
}

export function troubleLines({ trouble }: ScheduleView, style: Style): string[] {
  return trouble
    ? [style.yellow(oneLine(trouble.text, 1000)), `To continue, run: ${style.bold(oneLine(trouble.next))}`]
    : [];
}
