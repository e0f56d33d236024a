import { countOf, listOf } from '../../base/text/plain.js';
import type { Answer, Call } from '../command.js';

export default async function down({ improve, options }: Call<{ force?: boolean }>): Promise<Answer> {
  const result = await improve.down(options);
  const left = result.agentsLeft
    ? ` ${countOf(result.agentsLeft, 'job')} still running. To end them, run: improve down --force`
    : '';
  const waiting = result.schedules.length
    ? ` No schedule fires (${listOf(result.schedules)}) until you run: improve up`
    : '';
  return { json: result, text: () => `${result.stopped ? 'Stopped.' : 'It was not running.'}${left}${waiting}` };
}
