export { executeBatch } from './execute-batch.js';
export { executePlan, repairPlan } from './execute-plan.js';
