export * from './advisor/index.js';
export { executeBatch } from './execute-batch.js';
export { executePlan, repairPlan } from './execute-plan.js';
export * from './integrate.js';
export * from './refine/index.js';
