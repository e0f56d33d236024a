import type { Service } from '../system/store/config.js';
import type { Settings } from '../system/store/settings.js';

/** Nothing listens there. */
const NO_PORT = 1;

/** A service's variables, with $PORT and $DATA filled in. */
export function variablesOf({ env = {} }: Service, port: number, data: string): Record<string, string> {
  const filled = (value: string): string =>
    value.replace(/\$(?:(PORT|DATA)\b|\{(PORT|DATA)\})/g, (word) => (word.includes('PORT') ? String(port) : data));
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, filled(value)]));
}

/**
 * The services' variables for a job that has no services. The user's own values lead to their own database, and a
 * variable that was only unset would be read from their .env.
 */
export function standInVariables({ services = {} }: Settings): Record<string, string> {
  return Object.assign({}, ...Object.values(services).map((service) => variablesOf(service, NO_PORT, '/nonexistent')));
}
