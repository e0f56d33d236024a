export { executeBatch } from './batch.js';
export { executePlan, repairPlan } from './execute/index.js';
export * from './integrate.js';
export * from './planning/index.js';
export * from './refine/index.js';
