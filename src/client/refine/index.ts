import type { Lazy } from '../context.js';

export function refineOperations(_lazy: Lazy) {
  return {};
}
