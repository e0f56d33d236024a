import type { Answer, Call } from '../command.js';
import { type MoveFlags, moveAndFollow } from '../following.js';

export default function recover(call: Call<MoveFlags>): Promise<Answer> {
  return moveAndFollow(call, 'recover');
}
