import type { Answer, Call } from '../command.js';
import { EXIT } from '../command.js';
import { statusAnswer } from '../render/status.js';

export default async function cancel({ improve, args: [id = ''] }: Call): Promise<Answer> {
  const view = await improve.cancel(id);
  return { ...statusAnswer(view), code: view.phase === 'finished' ? EXIT.ok : EXIT.waiting };
}
