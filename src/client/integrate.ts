import { basename } from 'node:path';
import { z } from 'zod';
import { validate } from '../base/validate.js';
import { openDesk } from '../engine/project.js';
import { admitIntegration } from '../features/integrate/admit.js';
import { runOptions } from '../model/options.js';
import { newId } from '../system/store/home.js';
import type { Context } from './caller.js';
import { launch } from './launch.js';
import { localStatus, type View } from './status.js';

const integrateRequest = z.strictObject({
  /** Batches or runs, of one repository. */
  ids: z.array(z.string().min(1)).min(1),
  /** Where the new branch starts. By default the repository's HEAD. */
  base: runOptions.shape.base,
});

export type IntegrateRequest = z.input<typeof integrateRequest>;

/** Starts merging checkpoints onto a new branch, and returns the integration's status at once. */
export async function integrate(context: Context, request: IntegrateRequest): Promise<View> {
  const { ids, base } = validate(integrateRequest, request, 'integrate');
  const sources = await Promise.all(ids.map((id) => localStatus(context, id)));
  const desk = await openDesk(context.home, String(sources[0]?.repository), context.env, base);
  const id = newId(`integrate-${basename(desk.repository.root)}`);
  return launch(context, desk, 'integrate', () => admitIntegration(desk, id, sources));
}
