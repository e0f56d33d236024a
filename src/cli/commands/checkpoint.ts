import { isRun } from '../../model/status/run.js';
import type { Answer, Call } from '../command.js';
import { exitCodeOf } from '../following.js';
import { statusAnswer } from '../render/status.js';

export default async function checkpoint({ improve, args, options }: Call<{ message?: string }>): Promise<Answer> {
  const [worktree = '', tree = ''] = args;
  const view = await improve.checkpoint(worktree, tree, options.message);
  const json = { ...view, checkpoint_oid: isRun(view) ? view.checkpoint : null };
  return { ...statusAnswer(view), json, code: exitCodeOf(view, false) };
}
