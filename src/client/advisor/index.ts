import type { Lazy } from '../context.js';

export function advisorOperations(_lazy: Lazy) {
  return {};
}
