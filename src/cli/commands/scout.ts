import type { ConsultRequest } from '../../client/consult.js';
import type { Consultant } from '../../model/status/consult.js';
import type { Answer, Call } from '../command.js';
import { textOrFile } from '../files.js';
import { type FollowFlags, followRun } from '../following.js';

export type ConsultFlags = FollowFlags & Pick<ConsultRequest, 'budget' | 'unattended'>;

export default function scout(call: Call<ConsultFlags>): Promise<Answer> {
  return consultAndFollow(call, 'scout', call.args);
}

export async function consultAndFollow(
  call: Call<ConsultFlags>,
  consultant: Consultant,
  args: string[],
): Promise<Answer> {
  const [worktree = '', tree = '', dossier = ''] = args;
  const { detach: _, ...options } = call.options;
  const request = { ...options, consultant, worktree, tree, dossier: textOrFile(dossier) };
  return followRun(call, await call.improve.consult(request));
}
