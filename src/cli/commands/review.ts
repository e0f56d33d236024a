import { Refusal } from '../../base/errors.js';
import { oneLine } from '../../base/text/plain.js';
import type { Answer, Call } from '../command.js';
import { type ConsultFlags, consultAndFollow } from './scout.js';

export default function review(call: Call<ConsultFlags>): Promise<Answer> {
  const [lens = '', ...rest] = call.args;
  if (lens === 'correctness' || lens === 'elegance') return consultAndFollow(call, lens, rest);
  throw new Refusal('usage', `A review is for correctness or elegance, not "${oneLine(lens, 40)}". Name one of them.`);
}
