import type { FailureKind } from '../../../model/turn.js';

const KINDS: [FailureKind, RegExp][] = [
  ['token_budget_exhausted', /token budget exhausted|^budget reached/i],
  // Codex words these like a broken connection, but another try would pay to fail the same way.
  ['failed', /incomplete response|context window/i],
  // These come with the status of a limit or an outage, and no wait would fix them.
  [
    'provider_refused',
    /request too large|spend limit|upgrade to plus|not supported when using codex|do not have access|flex capacity|status:? 40[23]/i,
  ],
  ['usage_limit', /usage limit|quota exceeded|insufficient_quota|out of credits|spend cap/i],
  ['auth_failed', /status:? 401|unauthorized|(refresh|access) token|(sign|log) in again|missing environment variable/i],
  [
    'provider_unavailable',
    /status:? (408|429|5\d\d)|rate limit|high demand|overloaded|at capacity|stream disconnected|connection (failed|refused|reset|closed)|error sending request|timed out/i,
  ],
];

/** Classifies the message of a `turn.failed` event. */
export function classifyFailure(message: string): FailureKind | null {
  return KINDS.find(([, pattern]) => pattern.test(message))?.[0] ?? null;
}

/** Codex passes some of the provider's answers on as their JSON. */
export function inPlainWords(message: string): string {
  return message.replace(/\{"error": ?\{.*?"message": ?"((?:[^"\\]|\\.)*)".*\}/s, (_, said: string) =>
    said.replace(/\\(["\\/])/g, '$1'),
  );
}

/** When a usage limit ends. Codex prints "try again at 10:39 AM", with the date if it is not today, in its own zone. */
export function resetTime(message: string, failedAt: Date, timeZone?: string): string | null {
  const match = /try again at (?:(\w{3} \d+)\w*, (\d{4}) )?(\d+:\d\d [AP]M)/i.exec(message);
  if (!match) return null;
  const [, day, year, time] = match;
  const wallClock = (moment: Date): number => Date.parse(`${inZone(moment, timeZone)} UTC`);
  const date = day ? `${day} ${year}` : new Date(wallClock(failedAt)).toUTCString().slice(5, 16);
  const shown = Date.parse(`${date} ${time} UTC`);
  if (Number.isNaN(shown)) return null;
  const offset = wallClock(new Date(shown)) - shown;
  return new Date(shown - offset).toISOString();
}

function inZone(moment: Date, timeZone?: string): string {
  try {
    return moment.toLocaleString('en-US', { timeZone, hourCycle: 'h23' });
  } catch {
    // TZ may hold a POSIX rule, which Intl does not know.
    return inZone(moment);
  }
}
