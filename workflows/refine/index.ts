export { consultTree } from './consult-tree.js';
export { convergePlan } from './converge-plan.js';
export { refineExecPlan } from './refine-execplan.js';
