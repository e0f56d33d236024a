import * as z from 'zod';
import { newId } from '../base/ids.js';
import { redactFor } from '../base/safe-text.js';
import { validate } from '../base/validate.js';
import { admitOnce } from '../engine/pinned-tree.js';
import { openProject } from '../engine/project.js';
import { admitExecPlan } from '../features/refine/execplan/admit.js';
import { convergeOptions, refineOptions } from '../features/refine/options.js';
import { refinedText } from '../features/refine/plan-file.js';
import { admitConverge } from '../features/refine/proposed/admit.js';
import { RunRecord } from '../system/store/records.js';
import type { Caller } from './caller.js';
import { launch } from './launch.js';
import { localStatus, type View } from './status.js';

const target = { plan: z.string().min(1).optional() };
const refineRequest = refineOptions.extend(target);
const convergeRequest = convergeOptions.extend(target);

export type RefineRequest = z.input<typeof refineRequest>;
export type ConvergeRequest = z.input<typeof convergeRequest>;

/** Starts one pass over an ExecPlan, and returns its status at once. */
export async function refine(caller: Caller, request: RefineRequest = {}): Promise<View> {
  const { plan, ...options } = validate(refineRequest, request, 'refine');
  const project = await openProject(caller, caller.cwd);
  const admission = await admitExecPlan(project, newId('refine'), { cwd: caller.cwd, plan }, options);
  return launch(caller, project, () => admitOnce(project, admission));
}

/** Starts refining a plan until it converges, and returns its status at once. */
export async function converge(caller: Caller, request: ConvergeRequest): Promise<View> {
  const { plan, ...options } = validate(convergeRequest, request, 'refine --converge');
  const project = await openProject(caller, caller.cwd);
  const admission = await admitConverge(project, newId('converge'), { cwd: caller.cwd, plan }, options);
  return launch(caller, project, () => admitOnce(project, admission));
}

/** The text that a refinement made, without secrets, or null if it made none. */
export async function refinedPlan(caller: Caller, id: string): Promise<string | null> {
  const status = await localStatus(caller, id);
  const record = new RunRecord(caller.home, status.id);
  const text = refinedText(record);
  return text && redactFor({ env: caller.env, root: status.repository, record }, text);
}
