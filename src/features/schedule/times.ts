// The times of a cron expression, and the calendar that Temporal is given for them.

import type { CalendarSpec } from '@temporalio/client';

export const MONTHS = [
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
export const WEEKDAYS = ['SUNDAY', 'MONDAY', 'TUESDAY', 'WEDNESDAY', 'THURSDAY', 'FRIDAY', 'SATURDAY'] as const;

/** A time is among them if every field has it. */
export interface Times {
  seconds: number[];
  minutes: number[];
  hours: number[];
  days: number[];
  /** From 0, as are the weekdays. */
  months: number[];
  weekdays: number[];
  /** Null for every year. */
  years: number[] | null;
}

export function calendarOf({ seconds, minutes, hours, days, months, weekdays, years }: Times): CalendarSpec {
  return {
    second: seconds,
    minute: minutes,
    hour: hours,
    dayOfMonth: days,
    month: months.flatMap((month) => MONTHS[month] ?? []),
    dayOfWeek: weekdays.flatMap((day) => WEEKDAYS[day] ?? []),
    ...(years && { year: years }),
  };
}

/** `reading` is what a clock shows, held as if it were UTC. */
export function hasDay({ days, months, weekdays, years }: Times, reading: Date): boolean {
  return (
    days.includes(reading.getUTCDate()) &&
    months.includes(reading.getUTCMonth()) &&
    weekdays.includes(reading.getUTCDay()) &&
    (years?.includes(reading.getUTCFullYear()) ?? true)
  );
}

export function hasMinute(times: Times, reading: Date): boolean {
  return (
    hasDay(times, reading) &&
    times.hours.includes(reading.getUTCHours()) &&
    times.minutes.includes(reading.getUTCMinutes())
  );
}
