import { countOf } from '../../base/text/plain.js';
import type { Answer, Call } from '../command.js';

export default async function down({ improve, options }: Call<{ force?: boolean }>): Promise<Answer> {
  const result = await improve.down(options);
  const left = result.agentsLeft
    ? ` ${countOf(result.agentsLeft, 'job')} still running. To end them, run: improve down --force`
    : '';
  return { json: result, text: () => `${result.stopped ? 'Stopped.' : 'It was not running.'}${left}` };
}
