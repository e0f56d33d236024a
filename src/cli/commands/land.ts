import { plain } from '../../base/text/plain.js';
import type { LandRequest } from '../../client/index.js';
import type { Answer, Call } from '../command.js';
import { type FollowFlags, followRun } from '../following.js';
import { landedTable } from '../render/land.js';
import { styleFor } from '../render/style.js';

export default async function land(call: Call<FollowFlags & LandRequest & { dryRun?: boolean }>): Promise<Answer> {
  const { detach: _, dryRun, ...options } = call.options;
  const request = { ...options, ids: call.args };
  if (!dryRun) return followRun(call, await call.improve.land(request));

  const preview = await call.improve.previewLanding(request);
  const { plans, onto, remote, warnings } = preview;
  const text = (): string =>
    [
      landedTable(plans, onto, styleFor(process.stdout)),
      ...warnings.map((warning) => `warning: ${plain(warning)}`),
      `That is on ${plain(remote ? `${remote}/${onto}` : onto)} as it is now. No gate was run, and nothing has changed.`,
    ].join('\n\n');
  return { json: preview, text };
}
