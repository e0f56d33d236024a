import { plain } from '../../base/text/plain.js';
import type { Answer, Call } from '../command.js';
import { styleFor } from '../render/style.js';

export default async function diff({
  improve,
  args: [id = ''],
  options,
  say,
}: Call<{ raw?: boolean }>): Promise<Answer> {
  const change = await improve.diff(id);
  if (!change.patch) say('It has changed nothing.');
  const { green, red, cyan } = styleFor(process.stdout);
  const paints: Record<string, typeof plain> = { '+': green, '-': red, '@': cyan };
  const paint = (line: string): string => (paints[line.charAt(0)] ?? plain)(line);
  return { json: change, text: () => (options.raw ? change.patch : change.patch.split(/\r?\n/).map(paint).join('\n')) };
}
