export { executeBatch } from './batch.js';
export { consultTree } from './consult.js';
export { amendPlan, answerPlan, executePlan, recheckPlan, repairPlan, reviewBranch } from './execute/index.js';
export { integrate } from './integrate.js';
export { land } from './land/land.js';
export { watchPullRequest } from './land/watch.js';
export { audit, auditAndExecute, planAndExecute, reviewPlan, splitPlan, writePlan } from './planning/index.js';
export { convergePlan } from './refine/converge-plan.js';
export { refineExecPlan } from './refine/refine-execplan.js';
