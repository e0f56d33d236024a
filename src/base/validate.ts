import type { z } from 'zod';
import { Refusal } from './errors.js';
import { oneLine } from './text/plain.js';

/** Parses outside input, or refuses it with each wrong field, what was expected and what came. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, source: string): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 5).map(({ path, message, input }) => {
    const given =
      input === undefined || typeof input === 'object' ? '' : ` (got ${oneLine(JSON.stringify(input), 60)})`;
    return `${path.length ? `${path.join('.')}: ` : ''}${message}${given}`;
  });
  throw new Refusal('bad_input', `${source}: ${faults.join('; ')}. Correct it and try again.`);
}
