import type { Answer, Call } from '../command.js';
import { followRun, type MoveFlags } from '../following.js';

export default async function continueRun(call: Call<MoveFlags>): Promise<Answer> {
  const { budget, refreshEnv, grant } = call.options;
  return followRun(call, await call.improve.continue(call.args[0], { budget, refreshEnv, grants: grant }));
}
