import { statSync } from 'node:fs';
import { oneLine, plain } from '../../base/text/plain.js';
import type { DryRun, ExecuteRequest } from '../../client/index.js';
import type { Grant } from '../../model/options.js';
import { isPlanFolder } from '../../system/backlog/plan-folders.js';
import type { Answer, Call } from '../command.js';
import { type FollowFlags, followRun } from '../following.js';

export type ExecuteFlags = FollowFlags & Omit<ExecuteRequest, 'grants'> & { grant?: Grant[]; dryRun?: boolean };

export default async function execute(call: Call<ExecuteFlags>): Promise<Answer> {
  const last = call.args.at(-1) ?? '';
  const namesRepository =
    !/^\d*$/.test(last) && statSync(last, { throwIfNoEntry: false })?.isDirectory() && !isPlanFolder(last);
  const target = namesRepository ? { plans: call.args.slice(0, -1), repository: last } : { plans: call.args };
  const request = { ...requestFrom(call), ...target };
  if (!call.options.dryRun) return followRun(call, await call.improve.execute(request));

  const dryRun = await call.improve.dryRun(request);
  return { json: dryRun, text: () => renderWaves(dryRun) };
}

export function requestFrom({ options, coordinator }: Call<ExecuteFlags>): ExecuteRequest {
  const { detach: _, dryRun: __, grant, ...request } = options;
  return { ...request, grants: grant, hold: coordinator || request.hold };
}

function renderWaves({ waves, skipped, warnings }: DryRun): string {
  const lines = [
    ...waves.flatMap((wave, index) => [
      `Wave ${index + 1}`,
      ...wave.map(({ id, title }) => `  ${oneLine(`${id} ${title}`)}`),
    ]),
    ...skipped.map(({ plan, reason }) => `Not run: ${oneLine(plan.id)} (${reason})`),
    ...warnings.map((warning) => `warning: ${plain(warning)}`),
  ];
  return lines.join('\n') || 'No plan is TODO.';
}
