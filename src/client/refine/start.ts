import { type Admission, admitOnce } from '../../refine/reader.js';
import type { Desk } from '../../run/desk.js';
import type { Context } from '../context.js';
import { status, type View } from '../status.js';
import { startWorkflow, withOwnWorker } from '../temporal.js';

/** Records the work and starts its workflow, or attaches to the same work if it is under way. */
export async function start(context: Context, desk: Desk, type: string, admission: Admission): Promise<View> {
  const temporal = await withOwnWorker(context);
  context.home.register(desk.repository.root);
  const { id, title, phase, repository, host } = await admitOnce(desk, admission);
  if (phase === 'queued') await startWorkflow(temporal, { type, id, title, input: { repository, host } });
  return status(context, id);
}
