import type { Dependencies } from './dependencies.js';

export function createAftercareActivities(_dependencies: Dependencies) {
  return {};
}
