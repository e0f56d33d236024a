import { summarise } from '../src/engine/context.js';
import { RunRecord } from '../src/system/store/records.js';
import { createBatchActivities } from './batch.js';
import { currentId, type Dependencies } from './dependencies.js';
import { durable } from './durable.js';
import { createPlanActivities } from './execute.js';
import { createAftercareActivities } from './integrate.js';
import { createOpeningActivities } from './opening.js';
import { createAdvisorActivities } from './planning.js';
import { createRefineActivities } from './refine.js';
import { createSessionActivities } from './session.js';

export function createActivities(dependencies: Dependencies) {
  const activities = {
    ...createOpeningActivities(dependencies),
    ...createSessionActivities(dependencies),
    ...createPlanActivities(dependencies),
    ...createBatchActivities(dependencies),
    ...createAdvisorActivities(dependencies),
    ...createRefineActivities(dependencies),
    ...createAftercareActivities(dependencies),
  };
  // A failure's message enters history.
  const withoutSecrets = (message: string): string => {
    const env = new RunRecord(dependencies.home, currentId()).environment() ?? dependencies.env;
    return summarise({ env }, message, 2000);
  };
  return durable(activities, withoutSecrets);
}

export type Activities = ReturnType<typeof createActivities>;
