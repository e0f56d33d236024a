import { Refusal } from '../../base/errors.js';
import { plain } from '../../base/text/plain.js';
import type { ConvergeRequest } from '../../client/refine.js';
import type { View } from '../../client/status.js';
import { isConverge, isRefine } from '../../model/status/refine.js';
import type { Answer, Call } from '../command.js';
import { textOrFile } from '../files.js';
import { type FollowFlags, followRun } from '../following.js';
import { reportLines } from '../render/refine.js';
import { styleFor } from '../render/style.js';

type RefineFlags = FollowFlags & Omit<ConvergeRequest, 'plan'> & { converge?: boolean };

export default async function refine(call: Call<RefineFlags>): Promise<Answer> {
  const { detach: _, converge, again, unattended, budget, ...more } = call.options;
  const common = { plan: call.args[0], again, unattended, budget };
  if (converge) {
    const request = more.request && textOrFile(more.request);
    return withResult(call, await followRun(call, await call.improve.converge({ ...common, ...more, request })));
  }
  const [stray] = Object.keys(more).map((name) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`));
  if (stray) throw new Refusal('usage', `--${stray} works only with --converge. Add that, or leave it out.`);
  return withResult(call, await followRun(call, await call.improve.refine(common)));
}

/** Once there is a result, stdout has that alone: the report, the plan, "skip" or "Plan is ready." */
async function withResult(call: Call<RefineFlags>, answer: Answer): Promise<Answer> {
  const view = answer.json as View;
  const result = view.phase === 'finished' && !call.json ? await resultOf(call, view) : null;
  if (!result) return answer;
  const unmet = isConverge(view) ? view.unmet.map((check) => `not met: ${check}`) : [];
  const warnings = view.warnings.map((warning) => `warning: ${warning}`);
  const news = [view.detail, ...unmet, ...warnings, view.next && `To continue, run: ${view.next}`];
  const narrate = (): void => {
    for (const line of news) if (line && line !== result) call.say(line);
  };
  // A long plan would push the news off the screen, so there it comes last.
  if (isConverge(view)) process.once('exit', narrate);
  else narrate();
  return { ...answer, text: () => result };
}

async function resultOf({ improve }: Call<RefineFlags>, view: View): Promise<string | null> {
  if (view.reason === 'skip') return 'skip';
  if (view.reason === 'ready') return 'Plan is ready.';
  if (isRefine(view)) return view.report && reportLines(view.report, styleFor(process.stdout)).join('\n');
  const isInPlace = isConverge(view) && view.savedAt === view.file;
  return isInPlace ? plain((await improve.refinedPlan(view.id)) ?? '') : null;
}
