import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { isTimeZone, temporalSpecOf } from '../../dist/src/features/schedule/cron.js';
import { MONTHS, WEEKDAYS } from '../../dist/src/features/schedule/times.js';

const NOW = Date.UTC(2031, 0, 1);
const DAY_MS = 86_400_000;

const specOf = (cron, timezone = 'UTC') => temporalSpecOf(cron, timezone, NOW);
const range = (first, last, step = 1) =>
  Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, at) => first + at * step);

/** Temporal's rule: every field of a calendar must match. */
function isOnDay({ dayOfMonth, month, dayOfWeek }, day) {
  return (
    dayOfMonth.includes(day.getUTCDate()) &&
    month.includes(MONTHS[day.getUTCMonth()]) &&
    dayOfWeek.includes(WEEKDAYS[day.getUTCDay()])
  );
}

/** A field as it is typed, with the values that it stands for. */
function field(first, last) {
  const number = fc.integer({ min: first, max: last });
  const step = fc.integer({ min: 1, max: 5 });
  const single = number.map((value) => ({ text: `${value}`, values: [value] }));
  const span = fc.tuple(number, number, step).map(([a, b, by]) => {
    const [low, high] = [a, b].sort((x, y) => x - y);
    return { text: `${low}-${high}${by > 1 ? `/${by}` : ''}`, values: range(low, high, by) };
  });
  const list = fc.array(fc.oneof(single, span), { minLength: 1, maxLength: 3 }).map((parts) => ({
    text: parts.map(({ text }) => text).join(),
    values: parts.flatMap(({ values }) => values),
  }));
  const star = step.map((by) => ({ text: by > 1 ? `*/${by}` : '*', values: range(first, last, by) }));
  return fc.oneof(list, star);
}

/** The rule of crontab(5). */
function crontabHasDay([, , days, months, weekdays], day) {
  const isDate = days.values.includes(day.getUTCDate());
  const isWeekday = weekdays.values.some((value) => value % 7 === day.getUTCDay());
  const hasStar = days.text.startsWith('*') || weekdays.text.startsWith('*');
  return months.values.includes(day.getUTCMonth() + 1) && (hasStar ? isDate && isWeekday : isDate || isWeekday);
}

test("the calendars have crontab's days, hours and minutes, and only what never fires is refused", () => {
  const expressions = fc.tuple(field(0, 59), field(0, 23), field(1, 31), field(1, 12), field(0, 7));
  // The calendar repeats after 28 years.
  const days = range(NOW, NOW + 28 * 366 * DAY_MS, DAY_MS).map((time) => new Date(time));
  const sorted = ({ values }) => [...new Set(values)].sort((a, b) => a - b);

  const holds = (fields) => {
    const cron = fields.map(({ text }) => text).join(' ');
    if (!days.some((day) => crontabHasDay(fields, day))) return assert.throws(() => specOf(cron), /never fire/);
    const { calendars } = specOf(cron);
    const differs = (day) => crontabHasDay(fields, day) !== calendars.some((calendar) => isOnDay(calendar, day));
    assert.equal(days.slice(0, 4 * 366).find(differs), undefined, cron);
    for (const { second, minute, hour } of calendars) {
      assert.deepEqual([second, minute, hour], [[0], sorted(fields[0]), sorted(fields[1])], cron);
    }
  };
  fc.assert(fc.property(expressions, holds), { seed: 22, numRuns: 150 });
});

test('names, nicknames and a 7 for Sunday mean what their numbers mean', () => {
  const pairs = [
    ['0 3 * JAN-mar mon-fri', '0 3 * 1-3 1-5'],
    ['0 3 * * fri-sun', '0 3 * * 0,5,6'],
    ['0 3 * * 7', '0 3 * * 0'],
    ['  0\t3 * *  * ', '0 3 * * *'],
    ['0 0 3 * * * *', '0 3 * * *'],
    ['@midnight', '0 0 * * *'],
    ['@weekly', '0 0 * * sun'],
  ];
  for (const [typed, plain] of pairs) assert.deepEqual(specOf(typed), specOf(plain), typed);
});

test("Temporal's own forms are read too", () => {
  assert.deepEqual(specOf('@every 1h30m').intervals, [{ every: 5_400_000, offset: 0 }]);
  assert.deepEqual(specOf('@every 1d/3h').intervals, [{ every: DAY_MS, offset: 10_800_000 }]);
  const [{ second, year }] = specOf('*/20 0 3 * * * 2031-2032').calendars;
  assert.deepEqual(second, [0, 20, 40]);
  assert.deepEqual(year, [2031, 2032]);
});

test('what never fires, or is not crontab, is refused with its cause', () => {
  const refused = [
    ['0 3 30 2 *', /never fire/],
    ['0 3 31 4,6,9,11 *', /never fire/],
    ['0 0 3 * * * 2030', /never fire/],
    ['0 0 3 29 2 * 2031', /never fire/],
    ['at night', /2 fields, and crontab has five/],
    // Some programs read the sixth as a second, and Temporal as a year.
    ['0 0 3 * * *', /6 fields/],
    ['CRON_TZ=UTC 0 3 * * *', /6 fields/],
    ['@reboot', /1 field,/],
    ['0 3 L * *', /only numbers/],
    ['0 3 ? * mon#2', /only numbers/],
    ['0 24 * * *', /hour: 24/],
    ['0 3 * * fri-mon', /larger than/],
    ['*/0 3 * * *', /stepping/],
    ['@every night', /length of time/],
    ['@every 0s', /length of time/],
    ['@every 1h/2h', /length of time/],
  ];
  for (const [cron, message] of refused) assert.throws(() => specOf(cron), { code: 'bad_input', message }, cron);
  assert.equal(specOf('0 3 29 2 *').calendars.length, 1);
  assert.equal(specOf('0 3 30 2 mon').calendars.length, 1, 'Mondays in February are left');
});

test('a time that the clocks skip or repeat fires once, when the change is over', () => {
  const in2031 = (calendars) =>
    calendars
      .filter(({ year }) => year === 2031)
      .map(({ dayOfMonth, month, hour, minute }) => `${dayOfMonth} ${month} ${hour}:${minute}`);
  const changesOf = (cron, timezone) => {
    const { calendars, skip } = specOf(cron, timezone);
    return { added: in2031(calendars), skipped: in2031(skip) };
  };

  assert.deepEqual(changesOf('30 2 * * *', 'Europe/Prague'), {
    added: ['30 MARCH 3:0', '26 OCTOBER 3:0'],
    skipped: ['26 OCTOBER 2:30'],
  });
  assert.deepEqual(changesOf('30 2 * * *', 'America/New_York'), { added: ['9 MARCH 3:0'], skipped: [] });
  assert.deepEqual(changesOf('15 2 * * *', 'Australia/Lord_Howe'), { added: ['5 OCTOBER 2:30'], skipped: [] });
  for (const cron of ['0 3 * * *', '30 2 * * mon-fri', '30 * * * *']) {
    assert.deepEqual(changesOf(cron, 'Europe/Prague'), { added: [], skipped: [] }, cron);
  }
});

test('a zone is one that Temporal knows by that spelling', () => {
  const known = ['UTC', 'Europe/Prague', 'Asia/Kolkata', 'America/Argentina/Buenos_Aires', 'Etc/GMT+5'];
  const unknown = ['utc', 'europe/prague', 'Europe/PRAGUE', '+02:00', 'Mars/Olympus', ''];

  assert.deepEqual([...known, ...unknown].filter(isTimeZone), known);
});
