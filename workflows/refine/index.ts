export { consultTree } from '../consult.js';
export { convergePlan } from './converge-plan.js';
export { refineExecPlan } from './refine-execplan.js';
