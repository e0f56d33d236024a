import { analyse } from 'chardet';
import iconv from 'iconv-lite';
import { Refusal } from '../errors.js';

/** How sure the detector must be. One stray zero byte makes it 20% sure of UTF-16. */
const CONFIDENCE: Record<string, number> = { 'UTF-8': 1, 'UTF-16LE': 30, 'UTF-16BE': 30 };

/** The text of a file however an editor saved it, with LF line ends and no byte order mark. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const parts = iconv.decode(Buffer.from(bytes), encodingOf(bytes)).split('\0');
  if (parts.length > 2) {
    throw new Refusal('binary_file', `${name} is a binary file, not text. Save it as UTF-8 text and try again.`);
  }
  return parts.join('').replace(/\r\n?/g, '\n');
}

export function encodingOf(bytes: Uint8Array): string {
  return (
    analyse(bytes).find(({ name, confidence }) => confidence >= (CONFIDENCE[name] ?? Infinity))?.name ?? 'windows-1252'
  );
}
