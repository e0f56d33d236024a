import { safeText } from '../src/base/safe-text.js';
import type { Spec } from '../src/engine/context.js';
import { RunRecord } from '../src/system/store/records.js';
import { createBatchActivities } from './batch.js';
import { currentId, type Dependencies } from './dependencies.js';
import { durable } from './durable.js';
import { createExecuteActivities } from './execute.js';
import { createIntegrateActivities } from './integrate.js';
import { createLandActivities } from './land.js';
import { createOpeningActivities } from './opening.js';
import { createPlanningActivities } from './planning.js';
import { createRefineActivities } from './refine.js';
import { createSessionActivities } from './session.js';

export function createActivities(dependencies: Dependencies) {
  const activities = {
    ...createOpeningActivities(dependencies),
    ...createSessionActivities(dependencies),
    ...createExecuteActivities(dependencies),
    ...createBatchActivities(dependencies),
    ...createPlanningActivities(dependencies),
    ...createRefineActivities(dependencies),
    ...createIntegrateActivities(dependencies),
    ...createLandActivities(dependencies),
  };
  // A failure's message enters history.
  const withoutSecrets = (message: string): string => {
    const record = new RunRecord(dependencies.home, currentId());
    const env = record.environment() ?? dependencies.env;
    return safeText({ env, repository: record.specIfWhole<Spec>()?.repository, record }, message, 2000);
  };
  return durable(activities, withoutSecrets, dependencies.home.watchPlace());
}

export type Activities = ReturnType<typeof createActivities>;
