import { plain } from '../../base/text/plain.js';
import type { Initialised } from '../../client/init.js';
import type { Answer, Call } from '../command.js';
import { untilInterrupted } from '../interrupt.js';

export default function init(call: Call<{ dryRun?: boolean; run?: boolean }>): Promise<Answer> {
  return untilInterrupted(call, async (attempt) => {
    const result = await call.improve.init({ repository: call.args[0], ...call.options }, attempt);
    return { json: result, text: () => plain(linesOf(result).join('\n')) };
  });
}

function linesOf({ config, works, notes, written, kept }: Initialised): string[] {
  const advice = works
    ? 'Its setup and gates pass on your HEAD. They run in every plan.'
    : 'Read it over: setup and gates run in every plan, and the gates must pass on your HEAD.';
  return [
    `Proposed configuration:\n${JSON.stringify(config, null, 2)}\n`,
    ...notes.map((note) => `${note}\n`),
    ...written.map((path) => `Wrote ${path}.`),
    ...kept.map((path) => `Kept your ${path} as it is.`),
    config.gates.length ? advice : 'No working test command was found. Add yours to "gates".',
    'To see how your plans are read, and try their gates, run: improve check --run',
  ];
}
