import type { Lazy } from '../context.js';

export function aftercareOperations(_lazy: Lazy) {
  return {};
}
