import { type Answer, type Call, EXIT } from '../command.js';
import { type MoveFlags, moveAndFollow } from '../following.js';

/** Ending without a checkpoint is what was asked for, so it is a success. */
export default async function reject(call: Call<MoveFlags>): Promise<Answer> {
  return { ...(await moveAndFollow(call, 'reject')), code: EXIT.ok };
}
