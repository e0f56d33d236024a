import { analyse } from 'chardet';
import iconv from 'iconv-lite';
import { Refusal } from '../errors.js';

const UNICODE = ['UTF-8', 'UTF-16LE', 'UTF-16BE'];

/** The text of a file however an editor saved it, with LF line ends and no byte order mark. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const parts = iconv.decode(Buffer.from(bytes), encodingOf(bytes)).split('\0');
  if (parts.length > 2) {
    throw new Refusal('binary_file', `${name} is a binary file, not text. Save it as UTF-8 text and try again.`);
  }
  return parts.join('').replace(/\r\n?/g, '\n');
}

export function encodingOf(bytes: Uint8Array): string {
  return analyse(bytes).find(({ name }) => UNICODE.includes(name))?.name ?? 'windows-1252';
}
