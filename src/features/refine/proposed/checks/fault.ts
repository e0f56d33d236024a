import { FIELDS } from '../contract.js';
import type { Entry } from '../entries.js';

export interface Fault {
  line: number | null;
  message: string;
  /** It is worth a warning, but does not keep a plan from being ready. */
  advisory?: boolean;
}

export function* missingFields(
  section: keyof typeof FIELDS,
  { line, fields }: Entry,
  wanted: readonly string[] = FIELDS[section],
): Iterable<Fault> {
  const missing = wanted.filter((name) => !fields.get(name));
  if (missing.length) yield { line, message: `An entry of ${section} lacks ${missing.join(', ')}.` };
}

/** A field's value as a keyword: "Close." gives "close". */
export function word(fields: Map<string, string>, name: string): string {
  return (fields.get(name) ?? '').toLowerCase().replace(/\.$/, '');
}
