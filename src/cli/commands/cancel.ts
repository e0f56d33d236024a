import type { Answer, Call } from '../command.js';
import { statusAnswer } from '../render/status.js';

export default async function cancel({ improve, args: [id = ''] }: Call): Promise<Answer> {
  return statusAnswer(await improve.cancel(id));
}
