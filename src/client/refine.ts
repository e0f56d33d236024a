import { z } from 'zod';
import { secretValues } from '../base/environment.js';
import { redact } from '../base/secrets.js';
import { validate } from '../base/validate.js';
import { openDesk } from '../engine/project.js';
import { admitOnce } from '../engine/reader.js';
import { admitExecPlan } from '../features/refine/execplan/admit.js';
import { convergeOptions, refineOptions } from '../features/refine/options.js';
import { refinedText } from '../features/refine/plan-file.js';
import { admitConverge } from '../features/refine/proposed/admit.js';
import { newId } from '../system/store/home.js';
import { RunRecord } from '../system/store/records.js';
import type { Context } from './caller.js';
import { launch } from './launch.js';
import { localStatus, type View } from './status.js';

const target = { plan: z.string().min(1).optional() };
const refineRequest = refineOptions.extend(target);
const convergeRequest = convergeOptions.extend(target);

export type RefineRequest = z.input<typeof refineRequest>;
export type ConvergeRequest = z.input<typeof convergeRequest>;

/** Starts one pass over an ExecPlan, and returns its status at once. */
export async function refine(context: Context, request: RefineRequest = {}): Promise<View> {
  const { plan, ...options } = validate(refineRequest, request, 'refine');
  const desk = await openDesk(context.home, context.cwd, context.env);
  const admission = await admitExecPlan(desk, newId('refine'), { cwd: context.cwd, plan }, options);
  return launch(context, desk, 'refineExecPlan', () => admitOnce(desk, admission));
}

/** Starts refining a plan until it converges, and returns its status at once. */
export async function converge(context: Context, request: ConvergeRequest): Promise<View> {
  const { plan, ...options } = validate(convergeRequest, request, 'refine --converge');
  const desk = await openDesk(context.home, context.cwd, context.env);
  const admission = await admitConverge(desk, newId('converge'), { cwd: context.cwd, plan }, options);
  return launch(context, desk, 'convergePlan', () => admitOnce(desk, admission));
}

/** The text that a refinement made, without secrets, or null if it made none. */
export async function refinedPlan(context: Context, id: string): Promise<string | null> {
  const text = refinedText(new RunRecord(context.home, (await localStatus(context, id)).id));
  return text && redact(text, secretValues(context.env));
}
