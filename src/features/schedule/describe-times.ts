// A schedule's times as Temporal has them, as cron expressions.

import type { CalendarSpecDescription, ScheduleSpecDescription } from '@temporalio/client';
import { CLOCK_CHANGE } from './clock-changes.js';
import { MONTHS, WEEKDAYS } from './times.js';

/** Single dates are left out if they only make up for a change of the clocks. */
export function describeTimes({ calendars = [], intervals = [], skip = [], endAt }: ScheduleSpecDescription): string {
  const cronsOf = (all: CalendarSpecDescription[]): string[] =>
    all.filter(({ comment }) => comment !== CLOCK_CHANGE).map(cronOf);
  const times = [...cronsOf(calendars), ...intervals.map(({ every }) => `@every ${every / 1000}s`)];
  const exceptions = cronsOf(skip);
  const parts = [
    times.join(' and ') || 'never',
    exceptions.length > 0 && `but not ${exceptions.join(' or ')}`,
    endAt && `until ${endAt.toISOString()}`,
  ];
  return parts.filter(Boolean).join(', ');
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
  const seconds = field(second, '0-59');
  const years = field(year, '0-9999');
  return (seconds === '0' && years === '*' ? usual : [seconds, ...usual, years]).join(' ');
}
