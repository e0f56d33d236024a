// Crontab fires once for a time that the clocks skip or repeat. Temporal would fire never, or twice.

import type { CalendarSpec } from '@temporalio/client';
import type { Times } from './times.js';
import { hasMinute, MONTHS } from './times.js';

/** Marks the single dates that stand in for such a time. */
export const CLOCK_CHANGE = 'For a change of the clocks';

const YEARS_AHEAD = 10;
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const WEEK_MS = 7 * DAY_MS;

/** The clock's readings that are skipped or repeated, from the first up to the one after the last. */
interface ClockChange {
  from: number;
  until: number;
  isRepeated: boolean;
}

/** Either way, it fires as soon as the change is over. */
export function forClockChanges(
  all: Times[],
  timezone: string,
  now: number,
): { calendars: CalendarSpec[]; skip: CalendarSpec[] } {
  const calendars: CalendarSpec[] = [];
  const skip: CalendarSpec[] = [];
  for (const { from, until, isRepeated } of clockChanges(timezone, now)) {
    const readings = Array.from({ length: (until - from) / MINUTE_MS }, (_, at) => new Date(from + at * MINUTE_MS));
    const due = readings.filter((reading) => all.some((times) => hasMinute(times, reading)));
    const [first] = due;
    if (!first) continue;
    calendars.push(onlyAt(new Date(until)));
    if (!isRepeated) continue;
    for (const hour of new Set(due.map((reading) => reading.getUTCHours()))) {
      const minute = due.filter((reading) => reading.getUTCHours() === hour).map((reading) => reading.getUTCMinutes());
      skip.push({ ...onlyAt(first), hour, minute, second: '*' });
    }
  }
  return { calendars, skip };
}

function onlyAt(reading: Date): CalendarSpec {
  return {
    year: reading.getUTCFullYear(),
    month: MONTHS[reading.getUTCMonth()],
    dayOfMonth: reading.getUTCDate(),
    hour: reading.getUTCHours(),
    minute: reading.getUTCMinutes(),
    comment: CLOCK_CHANGE,
  };
}

function* clockChanges(timezone: string, now: number): Generator<ClockChange> {
  const offsetAt = offsetsIn(timezone);
  for (let week = now - (now % DAY_MS); week < now + YEARS_AHEAD * 365 * DAY_MS; week += WEEK_MS) {
    const before = offsetAt(week);
    const after = offsetAt(week + WEEK_MS);
    if (after === before) continue;
    let change = week;
    while (offsetAt(change) === before) change += offsetAt(change + DAY_MS) === before ? DAY_MS : 15 * MINUTE_MS;
    yield {
      from: change + Math.min(before, after),
      until: change + Math.max(before, after),
      isRepeated: after < before,
    };
  }
}

/** In milliseconds ahead of UTC. */
function offsetsIn(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  return (time) => {
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  };
}
