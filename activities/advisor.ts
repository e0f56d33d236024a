import type { Dependencies } from './dependencies.js';

export function createAdvisorActivities(_dependencies: Dependencies) {
  return {};
}
