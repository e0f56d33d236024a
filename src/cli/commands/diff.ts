import { countOf, oneLine, plain } from '../../base/text/plain.js';
import { type Change, diffstatOf } from '../../system/git/diff.js';
import type { Answer, Call } from '../command.js';
import { table } from '../render/format.js';
import { styleFor } from '../render/style.js';

export default async function diff({
  improve,
  args: [id],
  options,
  say,
}: Call<{ raw?: boolean; stat?: boolean }>): Promise<Answer> {
  if (options.stat) {
    const stat = await improve.diffStat(id);
    return { json: stat, text: () => renderStat(stat.files) };
  }
  const change = await improve.diff(id);
  if (!change.patch) say('It has changed nothing.');
  const { green, red, cyan } = styleFor(process.stdout);
  const paints: Record<string, typeof plain> = { '+': green, '-': red, '@': cyan };
  const paint = (line: string): string => (paints[line.charAt(0)] ?? plain)(line);
  return { json: change, text: () => (options.raw ? change.patch : change.patch.split(/\r?\n/).map(paint).join('\n')) };
}

function renderStat(files: Change[]): string {
  const { green, red } = styleFor(process.stdout);
  const counts = ({ insertions, deletions }: Omit<Change, 'path'>): string[] =>
    insertions === null ? ['binary', ''] : [green(`+${insertions}`), red(`-${deletions}`)];
  const rows = files.map((file) => [oneLine(file.path, 1000), ...counts(file)]);
  return table([...rows, [countOf(files.length, 'file'), ...counts(diffstatOf(files))]]).join('\n');
}
