// A patch that is too long gives way file by file.

const FILE_START = '\ndiff --git ';
const LEFT_OUT = '\n[Left out for its size';

interface FilePatch {
  /** With one character for each byte. Only its header, once it is left out. */
  text: string;
  path: string;
  size: number;
  isLeftOut: boolean;
}

export interface FittedPatch {
  /** The files that fit, whole and in their order. */
  kept: Buffer;
  /** The same, with a header and a note in place of each other file. */
  noted: Buffer;
  leftOut: string[];
}

/** Keeps at most `room` bytes, in flat memory. Files for which `goesFirst` is true give way first, and then the largest. */
export async function fitPatch(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  room: number,
  goesFirst: (path: string) => boolean,
): Promise<FittedPatch> {
  const files: FilePatch[] = [];
  let held = 0;
  const makeRoom = (): void => {
    const rank = (file: FilePatch): number => file.size + (goesFirst(file.path) ? room : 0);
    held = 0;
    for (const file of files.filter(({ isLeftOut }) => !isLeftOut).sort((a, b) => rank(a) - rank(b))) {
      if (held + file.size <= room) held += file.size;
      else Object.assign(file, { text: headerOf(file.text), isLeftOut: true });
    }
  };
  for await (const file of filesOf(chunks, room)) {
    files.push(file);
    held += file.text.length;
    if (held > 2 * room) makeRoom();
  }
  makeRoom();

  const joined = (texts: string[]): Buffer => Buffer.from(texts.join(''), 'latin1');
  return {
    kept: joined(files.filter(({ isLeftOut }) => !isLeftOut).map(({ text }) => text)),
    noted: joined(files.map(({ text, isLeftOut }) => (isLeftOut ? `${text}${LEFT_OUT}]\n` : text))),
    leftOut: files.filter(({ isLeftOut }) => isLeftOut).map(({ path }) => path),
  };
}

async function* filesOf(chunks: AsyncIterable<Buffer> | Iterable<Buffer>, room: number): AsyncGenerator<FilePatch> {
  let text = '';
  let size = 0;
  let unread = '';
  const add = (piece: string): void => {
    if (size <= room) text += piece;
    size += piece.length;
  };
  const finish = (): FilePatch => {
    const isLeftOut = size > room || text.includes(LEFT_OUT);
    const file = { text: isLeftOut ? headerOf(text) : text, path: pathOf(text), size, isLeftOut };
    text = '';
    size = 0;
    return file;
  };
  for await (const chunk of chunks) {
    const pieces = (unread + chunk.toString('latin1')).split(/(?<=\n)(?=diff --git )/);
    const last = pieces.pop() ?? '';
    for (const piece of pieces) {
      add(piece);
      yield finish();
    }
    // The next file's first line may be split between two chunks.
    add(last.slice(0, 1 - FILE_START.length));
    unread = last.slice(1 - FILE_START.length);
  }
  add(unread);
  if (size) yield finish();
}

function headerOf(text: string): string {
  // A copy, since a slice would keep the whole text in memory.
  return Buffer.from(
    text
      .slice(0, 10_000)
      .split(/\n(?:@@ |\[Left out)/)[0]
      ?.trimEnd() ?? '',
    'latin1',
  ).toString('latin1');
}

function pathOf(text: string): string {
  const header = headerOf(text);
  const path =
    /^rename to "?(.*?)"?$/m.exec(header)?.[1] ?? /^diff --git "?a\/(.*?)"? "?b\/\1"?$/m.exec(header)?.[1] ?? '';
  const bytes = path.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  return Buffer.from(bytes, 'latin1').toString();
}
