import type { Lazy } from '../caller.js';

export function aftercareOperations(lazy: Lazy) {
  return {
    report: lazy(async () => (await import('../report.js')).report),
    ui: lazy(async () => (await import('../ui.js')).ui),
    integrate: lazy(async () => (await import('../integrate.js')).integrate),
    verify: lazy(async () => (await import('../verify.js')).verify),
    clean: lazy(async () => (await import('../clean.js')).clean),
  };
}
