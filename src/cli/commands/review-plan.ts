import { readIfPresent } from '../../base/files.js';
import type { View } from '../../client/status.js';
import { isPlanning } from '../../model/status/planning.js';
import type { Answer, Call } from '../command.js';
import { followRun } from '../following.js';
import { type PlanningFlags, requestFrom } from '../planning-flags.js';
import { paintPatchLine } from '../render/patch.js';
import { styleFor } from '../render/style.js';

export default async function reviewPlan(call: Call<PlanningFlags>): Promise<Answer> {
  const answer = await followRun(call, await call.improve.reviewPlan({ ...requestFrom(call), plans: call.args }));
  return { ...answer, text: () => [...patchesOf(answer.json as View), answer.text()].join('\n') };
}

function patchesOf(view: View): string[] {
  const style = styleFor(process.stdout);
  const patches = isPlanning(view)
    ? view.plans.flatMap(({ diff }) => (diff && readIfPresent(diff)?.toString()) || [])
    : [];
  return patches.flatMap((patch) => patch.split('\n')).map((line) => paintPatchLine(line, style));
}
