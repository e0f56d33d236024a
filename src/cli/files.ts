import { statSync } from 'node:fs';
import { Refusal } from '../base/errors.js';
import { readSlice, realPathOrNull } from '../base/files.js';
import { decodeText } from '../base/text/decode.js';

const MAX_BYTES = 1024 * 1024;

/** An argument that is either a file to read or the text itself. A mistyped path must not pass for a text. */
export function textOrFile(argument: string): string {
  const file = realPathOrNull(argument);
  if (file && statSync(file).isFile()) {
    if (statSync(file).size > MAX_BYTES) throw new Refusal('bad_input', `${argument} is over 1 MiB. Shorten it.`);
    return decodeText(readSlice(file, 0, MAX_BYTES), argument);
  }
  if (/^\S+\.(md|txt|json)$/i.test(argument))
    throw new Refusal('bad_input', `There is no file ${argument}. Check the path.`);
  return argument;
}
