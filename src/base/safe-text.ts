// The one way by which text from a model, a command or a repository reaches history, reports and terminals.

import { type SecretSource, secretValues } from './known-secrets.js';
import { redact } from './secrets.js';
import { head, plain, tail } from './text/plain.js';

/** Without secrets or control characters, and cut to size. */
export function safeText(source: SecretSource, text: string, max = 1000, keep: 'start' | 'end' = 'start'): string {
  return (keep === 'start' ? head : tail)(plain(redactFor(source, text)).trim(), max);
}

/** Without secrets, and otherwise as it is. */
export function redactFor(source: SecretSource, text: string): string {
  return redact(text, secretValues(source, text));
}

/** A copy of plain data in which no string holds a secret or a control character. */
export function withoutSecrets<T>(data: T, knownValues: readonly string[]): T {
  return mapStrings(data, (text) => plain(redact(text, knownValues)));
}

/** The same, with the secrets of all these sources. */
export function safeData<T>(data: T, ...sources: SecretSource[]): T {
  const strings: string[] = [];
  mapStrings(data, (text) => {
    strings.push(text);
    return text;
  });
  const all = strings.join('\n');
  return withoutSecrets(data, [...new Set(sources.flatMap((source) => secretValues(source, all)))]);
}

export function mapStrings<T>(data: T, change: (text: string, key: string) => string): T {
  return JSON.parse(JSON.stringify(data), (key, value) => (typeof value === 'string' ? change(value, key) : value));
}
