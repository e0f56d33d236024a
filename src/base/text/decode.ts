import { Refusal } from '../errors.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be' | 'windows-1252';

/** What Windows-1252 has at 0x80 to 0x9f. Some Node versions decode that range as Latin-1. */
const WINDOWS_EXTRAS = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

/** The text of a file however an editor saved it, with LF line ends and no byte order mark. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const text = decode(bytes, encodingOf(bytes));
  if (isBinary(text)) {
    throw new Refusal('binary_file', `${name} is a binary file, not text. Save it as UTF-8 text and try again.`);
  }
  return text.replace(/\r\n?/g, '\n').replaceAll('\0', '');
}

export function encodingOf(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  return unmarkedUtf16(bytes) ?? (isMostlyUtf8(bytes) ? 'utf-8' : 'windows-1252');
}

/** Text as bytes to splice into a file of that encoding. What Windows-1252 lacks becomes "?". */
export function encodeText(text: string, encoding: Encoding): Uint8Array {
  if (encoding === 'utf-8') return Buffer.from(text, 'utf8');
  if (encoding === 'utf-16le') return Buffer.from(text, 'utf16le');
  if (encoding === 'utf-16be') return Buffer.from(text, 'utf16le').swap16();
  return Uint8Array.from(text, (character) => {
    const extra = WINDOWS_EXTRAS.indexOf(character);
    if (extra >= 0) return 0x80 + extra;
    return (character > '\xff' ? '?' : character).charCodeAt(0);
  });
}

function decode(bytes: Uint8Array, encoding: Encoding): string {
  if (encoding !== 'windows-1252') return new TextDecoder(encoding).decode(bytes);
  return Buffer.from(bytes)
    .toString('latin1')
    .replace(/[\x80-\x9f]/g, (character) => WINDOWS_EXTRAS.charAt(character.charCodeAt(0) - 0x80));
}

/** In UTF-16, the ASCII of Markdown and JSON leaves a zero in every other byte. */
function unmarkedUtf16(bytes: Uint8Array): Encoding | null {
  const units = Math.min(bytes.length >> 1, 2048);
  let little = 0;
  let big = 0;
  for (let at = 0; at < units * 2; at += 2) {
    if (bytes[at + 1] === 0) little++;
    if (bytes[at] === 0) big++;
  }
  if (Math.max(little, big) < Math.max(2, units / 8)) return null;
  if (little > big * 4) return 'utf-16le';
  return big > little * 4 ? 'utf-16be' : null;
}

/** One damaged byte must not garble every arrow and dash of a UTF-8 file. */
function isMostlyUtf8(bytes: Uint8Array): boolean {
  const text = new TextDecoder().decode(bytes);
  if (!text.includes('\uFFFD')) return true;
  const damaged = text.match(/\uFFFD/g)?.length ?? 0;
  const sound = text.match(/[\x80-\uFFFC]/g)?.length ?? 0;
  return bytes[0] === 0xef || sound >= damaged;
}

/** A stray control character is an accident; one in a hundred is not text. */
function isBinary(text: string): boolean {
  let controls = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < 9 || (code > 13 && code < 32 && code !== 27)) controls++;
  }
  return controls > Math.max(2, text.length / 100);
}
