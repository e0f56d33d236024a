import { plain } from '../../base/text/plain.js';
import type { Answer, Call } from '../command.js';

export default async function init({
  improve,
  args: [repository],
  options,
}: Call<{ dryRun?: boolean }>): Promise<Answer> {
  const result = await improve.init({ repository, ...options });
  const lines = [
    `Proposed configuration:\n${JSON.stringify(result.config, null, 2)}\n`,
    ...result.written.map((path) => `Wrote ${path}.`),
    ...result.kept.map((path) => `Kept your ${path} as it is.`),
    result.config.gates.length
      ? 'Read it over: setup and gates run in every plan, and the gates must pass on your HEAD.'
      : 'No test command was found. Add yours to "gates".',
    'To see how your plans are read, run: improve check',
  ];
  return { json: result, text: () => plain(lines.join('\n')) };
}
