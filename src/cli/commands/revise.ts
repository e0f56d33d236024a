import type { Answer, Call } from '../command.js';
import { textOrFile } from '../files.js';
import { type MoveFlags, moveAndFollow } from '../following.js';

export default function revise(call: Call<MoveFlags>): Promise<Answer> {
  return moveAndFollow(call, 'revise', textOrFile(String(call.args[1])));
}
