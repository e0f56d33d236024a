// A cron expression means what it means in crontab. Temporal reads some otherwise, so it is given calendars instead.
// All is checked here, since a schedule can be edited while there is no server to ask.

import type { ScheduleSpec } from '@temporalio/client';
import { CronPattern } from 'croner';
import { messageOf, Refusal } from '../../base/errors.js';
import { countOf, oneLine } from '../../base/text/plain.js';
import { forClockChanges } from './clock-changes.js';
import type { Times } from './times.js';
import { calendarOf, hasDay, WEEKDAYS } from './times.js';

const NAMES = /\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat)\b/gi;
const NICKNAMES = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);
const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
const EVERY_DAY = Array.from({ length: 31 }, (_, at) => at + 1);
/** The years that Temporal's calendars know. */
const FIRST_YEAR = 2000;
const LAST_YEAR = 2100;

type Refuse = (why: string) => never;

/** Beside crontab's forms it takes Temporal's two: `@every 90m`, and seven fields with the second and the year. */
export function temporalSpecOf(cron: string, timezone: string, now = Date.now()): ScheduleSpec {
  const refuse: Refuse = (why) => {
    throw new Refusal(
      'bad_input',
      `"${oneLine(cron)}" is not a cron expression that can be used: ${why}. For 03:00 every day, use "0 3 * * *".`,
    );
  };
  const given = (NICKNAMES.get(cron.trim()) ?? cron).split(/\s+/).filter(Boolean);
  if (given[0] === '@every') return { intervals: [readInterval(given.slice(1).join(' '), refuse)], timezone };
  if (given.length !== 5 && given.length !== 7)
    refuse(`it has ${countOf(given.length, 'field')}, and crontab has five`);

  const fields = given.length === 5 ? ['0', ...given, '*'] : given;
  const all = readFields(fields, refuse).filter((times) => hasDayFrom(times, now));
  if (!all.length) refuse('no day to come has such a date, so it would never fire');
  // Crontab lets a job with a star for its minute or its hour follow the clock.
  const { calendars = [], skip = [] } = fields.slice(1, 3).some(hasStar) ? {} : forClockChanges(all, timezone, now);
  return { calendars: [...all.map(calendarOf), ...calendars], skip, timezone };
}

/** Intl also takes an offset, and a name in any case. Temporal does not. */
export function isTimeZone(timeZone: string): boolean {
  try {
    const known = Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    const isMiscased = known !== timeZone && known.toLowerCase() === timeZone.toLowerCase();
    return !isMiscased && /^[A-Z][\w+-]*(?:\/[A-Z][\w+-]*)*$/.test(timeZone);
  } catch {
    return false;
  }
}

function readFields(fields: string[], refuse: Refuse): Times[] {
  const text = fields.join(' ');
  if (/[^\d\s*,/-]/.test(text.replace(NAMES, '')))
    refuse('crontab has only numbers, short names and the signs * , - /');
  let pattern: CronPattern;
  try {
    pattern = new CronPattern(text);
  } catch (error) {
    return refuse(messageOf(error).replace(/^CronPattern: |\.$/g, ''));
  }
  const [, , , day, , weekday, year] = fields;
  const set = (flags: number[], first = 0): number[] => flags.flatMap((flag, at) => (flag ? [at + first] : []));
  const times: Times = {
    seconds: set(pattern.second),
    minutes: set(pattern.minute),
    hours: set(pattern.hour),
    days: set(pattern.day, 1),
    months: set(pattern.month),
    weekdays: set(pattern.dayOfWeek),
    years: year === '*' ? null : set(pattern.year.slice(FIRST_YEAR, LAST_YEAR + 1), FIRST_YEAR),
  };
  if (hasStar(day) || hasStar(weekday)) return [times];
  // Crontab then fires on the day of the month, and also on the weekday.
  return [
    { ...times, weekdays: [...WEEKDAYS.keys()] },
    { ...times, days: EVERY_DAY },
  ];
}

function hasStar(field = ''): boolean {
  return field.startsWith('*');
}

function hasDayFrom(times: Times, now: number): boolean {
  for (let day = now; day < Date.UTC(LAST_YEAR + 1, 0); day += DAY_MS) if (hasDay(times, new Date(day))) return true;
  return false;
}

/** Such as `1h30m`, or `1d/3h` for three hours into each day. */
function readInterval(text: string, refuse: Refuse): { every: number; offset: number } {
  const [, length = '', phase = ''] = /^((?:\d{1,5}[smhd])+)(?:\/((?:\d{1,5}[smhd])+))?$/.exec(text) ?? [];
  const every = millisecondsIn(length);
  const offset = millisecondsIn(phase);
  return every > offset ? { every, offset } : refuse('@every takes a length of time, such as 90m, 12h or 2d');
}

function millisecondsIn(text: string): number {
  const parts = [...text.matchAll(/(\d+)(\w)/g)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
}
