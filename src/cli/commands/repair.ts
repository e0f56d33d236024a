import type { Answer, Call } from '../command.js';
import { type MoveFlags, moveAndFollow } from '../following.js';

export default function repair(call: Call<MoveFlags>): Promise<Answer> {
  return moveAndFollow(call, 'repair');
}
