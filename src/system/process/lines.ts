import { createReadStream, existsSync } from 'node:fs';

const MAX_LINE_CHARACTERS = 4 * 1024 * 1024;

/** Of one that is too long, only the beginning. */
export interface Line {
  line: string;
  isWhole: boolean;
}

/** In flat memory. Lines end at "\n" alone: readline would also split at a U+2028 inside a string. */
export async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<Line> {
  let line = '';
  for await (const chunk of chunks) {
    const pieces = chunk.split('\n');
    for (const [index, piece] of pieces.entries()) {
      if (line.length <= MAX_LINE_CHARACTERS) line += piece;
      if (index === pieces.length - 1) break;
      yield { line, isWhole: line.length <= MAX_LINE_CHARACTERS };
      line = '';
    }
  }
}

export async function* linesOfFile(file: string): AsyncGenerator<Line> {
  if (existsSync(file)) yield* linesOf(createReadStream(file, 'utf8'));
}
