import iconv from 'iconv-lite';
import { decodeText, encodingOf } from './decode.js';

/** A line as it is stored. */
export interface StoredLine {
  content: string;
  /** Its line break, or "" for the last line. */
  end: string;
}

/**
 * A user's file for editing in place: lines with one character for each code unit, so that whatever is not edited
 * keeps its very bytes, damaged ones included. ASCII reads as itself.
 */
export class StoredText {
  readonly lines: StoredLine[];
  /** The commonest line break. */
  readonly lineEnd: string;
  private readonly encoding: string;
  private readonly unitEncoding: string;
  private readonly mark: string;

  constructor(bytes: Uint8Array) {
    this.encoding = encodingOf(bytes);
    this.unitEncoding = this.encoding.startsWith('UTF-16') ? this.encoding : 'latin1';
    const units = this.unitsOf(Buffer.from(bytes));
    this.mark = /^(?:\ufeff|\xef\xbb\xbf)/.exec(units)?.[0] ?? '';
    const parts = units.slice(this.mark.length).split(/(\r\n?|\n)/);
    this.lines = parts.flatMap((content, at) => (at % 2 ? [] : [{ content, end: parts[at + 1] ?? '' }]));
    const count = (end: string): number => this.lines.filter((line) => line.end === end).length;
    this.lineEnd = ['\r\n', '\r'].reduce((best, end) => (count(end) > count(best) ? end : best), '\n');
  }

  /** The text that a part of a line stands for. */
  read(stored: string): string {
    return iconv.decode(iconv.encode(stored, this.unitEncoding), this.encoding);
  }

  /** New text as this file would store it. What its encoding lacks becomes a reference, which Markdown shows alike. */
  store(text: string): string {
    const storable = text.replace(/[^\0-\x7f]/gu, (sign) => (this.canHold(sign) ? sign : `&#${sign.codePointAt(0)};`));
    return this.unitsOf(iconv.encode(storable.replaceAll('\n', this.lineEnd), this.encoding));
  }

  canHold(text: string): boolean {
    return iconv.decode(iconv.encode(text, this.encoding), this.encoding, { stripBOM: false }) === text;
  }

  toBytes(lines = this.lines): Buffer {
    return iconv.encode(this.mark + lines.map(({ content, end }) => content + end).join(''), this.unitEncoding);
  }

  private unitsOf(bytes: Buffer): string {
    return iconv.decode(bytes, this.unitEncoding, { stripBOM: false });
  }
}

/**
 * `text` as the editor that saved `original` would save it. An unchanged line keeps its own bytes.
 * If its encoding lacks one of the characters, the whole file becomes UTF-8.
 * `pins` maps a line of `text` to the line of `original` that it is, from 0.
 */
export function encodeLike(original: Uint8Array, text: string, pins = new Map<number, number>()): Buffer {
  const file = new StoredText(original);
  // In code, a reference would not be read as its character.
  if (!file.canHold(text.replaceAll('\ufffd', ''))) return Buffer.from(text.replaceAll('\n', file.lineEnd));
  const known = new Map(
    decodeText(original, 'The file')
      .split('\n')
      .map((line, at) => [line, file.lines[at]]),
  );
  const lines = text.split('\n').map((line, at, all): StoredLine => {
    const pinned = file.lines[pins.get(at) ?? -1];
    const content = (pinned ?? known.get(line))?.content ?? file.store(line);
    return { content, end: at === all.length - 1 ? '' : pinned?.end || file.lineEnd };
  });
  return file.toBytes(lines);
}
