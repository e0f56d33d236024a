import { listFolder } from '../../dist/src/base/files.js';
import { findProgram } from '../../dist/src/base/programs.js';

/** Debian keeps PostgreSQL's own programs off PATH. */
export const POSTGRES_PATH = [
  ...listFolder('/usr/lib/postgresql').map((version) => `/usr/lib/postgresql/${version}/bin`),
  process.env.PATH,
].join(':');

/** A test's options, which skip it with a notice on a machine that lacks one of these programs. */
export function needs(...programs) {
  const missing = programs.filter((name) => !findProgram(name, { PATH: POSTGRES_PATH }));
  return { skip: missing.length > 0 && `needs ${missing.join(' and ')}` };
}

export const NOT_AS_ROOT = { skip: process.getuid() === 0 && 'needs a user who is not root' };
export const ON_LINUX = { skip: process.platform !== 'linux' && 'needs Linux' };
