import type { AmendOptions } from '../../client/index.js';
import type { Grant } from '../../model/options.js';
import type { Answer, Call } from '../command.js';
import { textOrFile } from '../files.js';
import { type FollowFlags, followRun } from '../following.js';

export default async function amend(call: Call<FollowFlags & AmendOptions & { grant?: Grant[] }>): Promise<Answer> {
  const [id = '', request = ''] = call.args;
  const { detach: _, grant, hold, ...flags } = call.options;
  const options = { ...flags, grants: grant, hold: call.coordinator || hold };
  return followRun(call, await call.improve.amend(id, textOrFile(request), options));
}
