import { Refusal } from '../../base/errors.js';
import type { ReviewRequest } from '../../client/index.js';
import type { Answer, Call } from '../command.js';
import { type FollowFlags, followRun } from '../following.js';
import { consultAndFollow } from './scout.js';

export default async function review(call: Call<FollowFlags & ReviewRequest>): Promise<Answer> {
  const [first, ...pinned] = call.args;
  const { detach: _, ...options } = call.options;
  if (!pinned.length) return followRun(call, await call.improve.review({ ...options, branch: first }));

  const isPinned = pinned.length === 3 && !options.base && !options.plan && !options.setup;
  if (isPinned && (first === 'correctness' || first === 'elegance')) return consultAndFollow(call, first, pinned);
  throw new Refusal(
    'usage',
    'Name one branch to review. One agent reviews an exact tree for correctness or elegance with: improve review correctness WORKTREE TREE DOSSIER',
  );
}
