import { StringDecoder } from 'node:string_decoder';
import { countOf, oneLine, plain } from '../../base/text/plain.js';
import { diffstatOf, type FileChange } from '../../system/git/diff.js';
import type { Answer, Call } from '../command.js';
import { table } from '../render/format.js';
import { paintPatchLine } from '../render/patch.js';
import { styleFor } from '../render/style.js';

const MAX_HELD_CHARACTERS = 100_000;

export default async function diff({
  improve,
  args: [id],
  options,
  json,
  say,
}: Call<{ raw?: boolean; stat?: boolean }>): Promise<Answer> {
  if (options.stat) {
    const stat = await improve.diffStat(id);
    return { json: stat, text: () => renderStat(stat.files) };
  }
  if (json) return { json: await improve.diff(id), text: () => '' };
  const patch = await improve.diffStream(id, { applicable: options.raw });
  async function* stream(): AsyncGenerator<string | Buffer> {
    let isEmpty = true;
    for await (const part of options.raw ? patch : painted(patch)) {
      isEmpty = false;
      yield part;
    }
    if (isEmpty) say('It has changed nothing.');
  }
  return { json: null, text: () => '', stream: stream() };
}

async function* painted(patch: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const style = styleFor(process.stdout);
  const decoder = new StringDecoder();
  let unfinished = '';
  for await (const chunk of patch) {
    const lines = (unfinished + decoder.write(chunk)).split(/\r?\n/);
    unfinished = String(lines.pop());
    // A minified file may be one endless line.
    const overflow = unfinished.length > MAX_HELD_CHARACTERS ? plain(unfinished) : '';
    if (overflow) unfinished = '';
    yield lines.map((line) => `${paintPatchLine(line, style)}\n`).join('') + overflow;
  }
}

function renderStat(files: FileChange[]): string {
  const { green, red } = styleFor(process.stdout);
  const counts = ({ insertions, deletions }: Omit<FileChange, 'path'>): string[] =>
    insertions === null ? ['binary', ''] : [green(`+${insertions}`), red(`-${deletions}`)];
  const rows = files.map((file) => [oneLine(file.path, 1000), ...counts(file)]);
  return table([...rows, [countOf(files.length, 'file'), ...counts(diffstatOf(files))]]).join('\n');
}
