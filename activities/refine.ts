import type { Dependencies } from './dependencies.js';

export function createRefineActivities(_dependencies: Dependencies) {
  return {};
}
