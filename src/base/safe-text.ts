// The one way by which text from a model, a command or a repository reaches history, reports and terminals.

import { secretValues } from './environment.js';
import type { Env } from './programs.js';
import { redact } from './secrets.js';
import { head, plain, tail } from './text/plain.js';

/** Without secrets or control characters, and cut to size. */
export function safeText({ env }: { env: Env }, text: string, max = 1000, keep: 'start' | 'end' = 'start'): string {
  return (keep === 'start' ? head : tail)(withoutSecrets(text, secretValues(env)).trim(), max);
}

/** A copy of plain data in which no string holds a secret or a control character. */
export function withoutSecrets<T>(data: T, knownValues: readonly string[]): T {
  return mapStrings(data, (text) => plain(redact(text, knownValues)));
}

export function mapStrings<T>(data: T, change: (text: string, key: string) => string): T {
  return JSON.parse(JSON.stringify(data), (key, value) => (typeof value === 'string' ? change(value, key) : value));
}
