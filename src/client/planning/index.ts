import type { Lazy } from '../caller.js';

export function advisorOperations(lazy: Lazy) {
  return {
    audit: lazy(async () => (await import('./start.js')).audit),
    auditAndExecute: lazy(async () => (await import('./start.js')).auditAndExecute),
    plan: lazy(async () => (await import('./start.js')).plan),
    reviewPlan: lazy(async () => (await import('./start.js')).reviewPlan),
    split: lazy(async () => (await import('./start.js')).split),
    reconcile: lazy(async () => (await import('./reconcile.js')).reconcile),
  };
}
