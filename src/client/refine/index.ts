import type { Lazy } from '../caller.js';

export function refineOperations(lazy: Lazy) {
  return {
    refine: lazy(async () => (await import('../refine.js')).refine),
    converge: lazy(async () => (await import('../refine.js')).converge),
    refinedPlan: lazy(async () => (await import('../refine.js')).refinedPlan),
    consult: lazy(async () => (await import('../consult.js')).consult),
  };
}
