import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import iconv from 'iconv-lite';
import { Refusal } from '../errors.js';

const ENCODINGS = ['utf-8', 'windows-1252', 'utf-16le', 'utf-16be'] as const;
export type Encoding = (typeof ENCODINGS)[number];

/** The detector calls anything shorter that has a zero byte binary, even "{}" in UTF-16. */
const FEWEST_BYTES_TO_JUDGE = 10;

/** The text of a file however an editor saved it, with LF line ends and no byte order mark. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = encodingOf(bytes);
  if (!encoding) {
    throw new Refusal('binary_file', `${name} is a binary file, not text. Save it as UTF-8 text and try again.`);
  }
  return iconv.decode(Buffer.from(bytes), encoding).replaceAll('\0', '').replace(/\r\n?/g, '\n');
}

/** Null for a binary file. */
export function encodingOf(bytes: Uint8Array): Encoding | null {
  // The detector takes 40 ms to load, and may read one stray zero as UTF-16. Nearly every file is spared it.
  if (isUtf8(bytes) && bytes.indexOf(0) === bytes.lastIndexOf(0)) return 'utf-8';
  const { detect }: typeof import('jschardet') = createRequire(import.meta.url)('jschardet');
  const found = detect(Buffer.from(bytes), { detectEncodings: [...ENCODINGS, 'utf-16', 'utf-8-sig'] }).encoding;
  if (!found) return bytes.length < FEWEST_BYTES_TO_JUDGE ? 'utf-8' : null;
  // For UTF-16 with a byte order mark, it does not say which order.
  const name =
    found === 'UTF-16' ? `utf-16${bytes[0] === 0xfe ? 'be' : 'le'}` : found.toLowerCase().replace('16-', '16');
  return ENCODINGS.find((known) => known === name) ?? 'utf-8';
}
