import { decodeText, type Encoding, encodeText, encodingOf } from '../../base/text/decode.js';

/** A line as it is stored, with one character for each code unit of the file. */
interface RawLine {
  content: string;
  end: string;
}

/**
 * `text` as the editor that saved `original` would save it: the same encoding, byte order mark and line ends.
 * An unchanged line keeps its own bytes. `pins` maps a line of `text` to the line of `original` that it is, from 0.
 */
export function encodeLike(original: Buffer, text: string, pins = new Map<number, number>()): Buffer {
  const encoding = encodingOf(original);
  const stored = toUnits(original, encoding);
  const [mark = ''] = /^(?:\ufeff|\xef\xbb\xbf)/.exec(stored) ?? [];
  const raw = splitLines(stored.slice(mark.length));
  const usualEnd = commonestEnd(raw);
  const known = new Map(
    decodeText(original, 'The file')
      .split('\n')
      .map((line, at) => [line, raw[at]]),
  );

  const lines = text.split('\n').map((line, at, all) => {
    const pinned = raw[pins.get(at) ?? -1];
    const content = (pinned ?? known.get(line))?.content ?? toUnits(Buffer.from(encodeText(line, encoding)), encoding);
    return at === all.length - 1 ? content : content + (pinned?.end || usualEnd);
  });
  return fromUnits(mark + lines.join(''), encoding);
}

function splitLines(stored: string): RawLine[] {
  const parts = stored.split(/(\r\n?|\n)/);
  return parts.flatMap((content, at) => (at % 2 ? [] : [{ content, end: parts[at + 1] ?? '' }]));
}

function commonestEnd(lines: RawLine[]): string {
  const count = (end: string): number => lines.filter((line) => line.end === end).length;
  return ['\r\n', '\r'].reduce((best, end) => (count(end) > count(best) ? end : best), '\n');
}

function toUnits(bytes: Buffer, encoding: Encoding): string {
  if (encoding === 'utf-16be')
    return Buffer.from(bytes.subarray(0, bytes.length & ~1))
      .swap16()
      .toString('utf16le');
  return bytes.toString(encoding === 'utf-16le' ? 'utf16le' : 'latin1');
}

function fromUnits(units: string, encoding: Encoding): Buffer {
  return encoding.startsWith('utf-16') ? Buffer.from(encodeText(units, encoding)) : Buffer.from(units, 'latin1');
}
