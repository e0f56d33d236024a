// A cron expression means what it means in crontab. Temporal reads some otherwise, so it is given calendars instead.

import type { CalendarSpec, CalendarSpecDescription, ScheduleSpec, ScheduleSpecDescription } from '@temporalio/client';
import { CronPattern } from 'croner';
import { messageOf, Refusal } from '../../base/errors.js';
import { countOf, oneLine } from '../../base/text/plain.js';

const MONTHS = [
  'JANUARY',
  'FEBRUARY',
  'MARCH',
  'APRIL',
  'MAY',
  'JUNE',
  'JULY',
  'AUGUST',
  'SEPTEMBER',
  'OCTOBER',
  'NOVEMBER',
  'DECEMBER',
] as const;
const WEEKDAYS = ['SUNDAY', 'MONDAY', 'TUESDAY', 'WEDNESDAY', 'THURSDAY', 'FRIDAY', 'SATURDAY'] as const;
const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const NAMES = /\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat)\b/gi;
const NICKNAME = /^@(?:yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const YEARS_AHEAD = 10;
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

interface Times {
  minutes: number[];
  hours: number[];
  days: number[];
  /** From 0, as are the weekdays. */
  months: number[];
  weekdays: number[];
}

export function temporalSpecOf(cron: string, timezone: string, now = Date.now()): ScheduleSpec {
  const fields = cron.trim().split(/\s+/);
  // Crontab has neither, so they mean what Temporal says.
  if (fields.length === 7 || fields[0] === '@every') return { cronExpressions: [cron], timezone };

  const all = readCron(cron, fields);
  const calendars = all.map(
    ({ minutes, hours, days, months, weekdays }): CalendarSpec => ({
      minute: minutes,
      hour: hours,
      dayOfMonth: days,
      month: months.flatMap((month) => MONTHS[month] ?? []),
      dayOfWeek: weekdays.flatMap((day) => WEEKDAYS[day] ?? []),
    }),
  );
  return { calendars: [...calendars, ...afterLostHours(all, timezone, now)], timezone };
}

/** A spec as Temporal has it, as cron expressions. Single dates are left out if they only make up for a lost hour. */
export function describeTimes({ calendars = [], intervals = [], skip = [], endAt }: ScheduleSpecDescription): string {
  const own = calendars.filter(({ comment }) => comment !== LOST_HOUR);
  const times =
    [...own.map(cronOf), ...intervals.map(({ every }) => `@every ${every / 1000}s`)].join(' and ') || 'never';
  return `${times}${skip.length ? `, but not ${skip.map(cronOf).join(' or ')}` : ''}${endAt ? `, until ${endAt.toISOString()}` : ''}`;
}

const LOST_HOUR = 'In place of a time that the clocks skip';

function readCron(cron: string, fields: string[]): Times[] {
  const refuse = (why: string): never => {
    throw new Refusal(
      'bad_input',
      `"${oneLine(cron)}" is not a cron expression that can be used: ${why}. For 03:00 every day, use "0 3 * * *".`,
    );
  };
  if (!NICKNAME.test(cron.trim())) {
    if (fields.length !== 5) refuse(`it has ${countOf(fields.length, 'field')}, and crontab has five`);
    if (/[^\d\s*,/-]/.test(cron.replace(NAMES, '')))
      refuse('crontab has only numbers, short names and the signs * , - /');
  }
  let pattern: CronPattern;
  try {
    pattern = new CronPattern(cron.trim().replace('@midnight', '@daily'));
  } catch (error) {
    return refuse(messageOf(error).replace(/^CronPattern: |\.$/g, ''));
  }
  const set = (flags: number[], first = 0): number[] => flags.flatMap((flag, at) => (flag ? [at + first] : []));
  const times = {
    minutes: set(pattern.minute),
    hours: set(pattern.hour),
    days: set(pattern.day, 1),
    months: set(pattern.month),
    weekdays: set(pattern.dayOfWeek),
  };
  // If neither begins with a star, crontab fires on the day of the month and on the weekday.
  const isEither = fields.length === 5 && [fields[2], fields[4]].every((field) => !field?.startsWith('*'));
  const everyDay = Array.from({ length: 31 }, (_, at) => at + 1);
  const all = isEither
    ? [
        { ...times, weekdays: [...WEEKDAYS.keys()] },
        { ...times, days: everyDay },
      ]
    : [times];
  const possible = all.filter(({ days, months }) =>
    months.some((month) => days.some((day) => day <= Number(LONGEST_MONTHS[month]))),
  );
  return possible.length ? possible : refuse('none of its months has such a day, so it would never fire');
}

/** When the clocks go forward, crontab makes up at once for a time that they skip. Temporal would lose that night. */
function afterLostHours(all: Times[], timezone: string, now: number): CalendarSpec[] {
  const offsetAt = offsetsIn(timezone);
  const calendars: CalendarSpec[] = [];
  for (let week = now - (now % DAY_MS); week < now + YEARS_AHEAD * 365 * DAY_MS; week += 7 * DAY_MS) {
    const before = offsetAt(week);
    const lost = offsetAt(week + 7 * DAY_MS) - before;
    if (lost <= 0) continue;
    let change = week;
    while (offsetAt(change) === before) change += offsetAt(change + DAY_MS) === before ? DAY_MS : 15 * MINUTE_MS;
    // A clock's readings, held as if they were UTC.
    const skipped = Array.from(
      { length: lost / MINUTE_MS },
      (_, minute) => new Date(change + before + minute * MINUTE_MS),
    );
    if (!skipped.some((reading) => all.some((times) => fires(times, reading)))) continue;
    const after = new Date(change + before + lost);
    calendars.push({
      year: after.getUTCFullYear(),
      month: MONTHS[after.getUTCMonth()],
      dayOfMonth: after.getUTCDate(),
      hour: after.getUTCHours(),
      minute: after.getUTCMinutes(),
      comment: LOST_HOUR,
    });
  }
  return calendars;
}

function fires({ minutes, hours, days, months, weekdays }: Times, reading: Date): boolean {
  const isTheDay =
    days.includes(reading.getUTCDate()) &&
    months.includes(reading.getUTCMonth()) &&
    weekdays.includes(reading.getUTCDay());
  return isTheDay && hours.includes(reading.getUTCHours()) && minutes.includes(reading.getUTCMinutes());
}

/** In milliseconds ahead of UTC. */
function offsetsIn(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  return (time) => {
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  };
}

function cronOf({ second, minute, hour, dayOfMonth, month, dayOfWeek, year }: CalendarSpecDescription): string {
  const field = <T>(
    ranges: { start: T; end: T; step: number }[],
    whole: string,
    numberOf: (value: T) => number = Number,
  ): string => {
    const parts = ranges.map(({ start, end, step }) => {
      const span = start === end ? `${numberOf(start)}` : `${numberOf(start)}-${numberOf(end)}`;
      return `${span === whole ? '*' : span}${step > 1 ? `/${step}` : ''}`;
    });
    const [first = 0, last = 0] = whole.split('-').map(Number);
    return !parts.length || new Set(parts).size > last - first ? '*' : parts.join();
  };
  const usual = [
    field(minute, '0-59'),
    field(hour, '0-23'),
    field(dayOfMonth, '1-31'),
    field(month, '1-12', (name) => MONTHS.indexOf(name) + 1),
    field(dayOfWeek, '0-6', (name) => WEEKDAYS.indexOf(name)),
  ];
  const [seconds, years] = [field(second, '0-59'), field(year, '0-9999')];
  return (seconds === '0' && years === '*' ? usual : [seconds, ...usual, years]).join(' ');
}
