import type { Env } from '../../base/programs.js';

/**
 * Who may use the embedded server.
 *
 * - `owner`: it has a network of its own, and only its owner's connections get in.
 * - `marked`: anyone on the machine reaches it, so a start or a move counts only with the owner's mark on disk.
 * - `open`: anyone on the machine reaches it, and the owner has chosen to trust them.
 */
export type Access = 'owner' | 'marked' | 'open';

export function chooseAccess(env: Env, hasNamespace: boolean): Access {
  if (hasNamespace) return 'owner';
  return env.IMPROVE_TEMPORAL_OPEN === '1' ? 'open' : 'marked';
}
