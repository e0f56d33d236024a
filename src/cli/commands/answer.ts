import type { Answer, Call } from '../command.js';
import { type MoveFlags, moveAndFollow } from '../following.js';

export default function answer(call: Call<MoveFlags>): Promise<Answer> {
  return moveAndFollow(call, 'answer', String(call.args[1]));
}
