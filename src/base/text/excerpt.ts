import { head, tail } from './plain.js';

const SOUNDS_LIKE_AN_ERROR =
  /\b(?:\w*(?:error|exception)|err!|fail(?:ed|ure)?|fatal|panic(?:ked)?|traceback|not ok)(?!\w)|^\s*[✖✗×●]/i;
/** A passing test's name, or a count of none. */
const IS_FINE =
  /^\W*(?:ok|pass(?:ed)?|subtest|test .* ok$)\b|^\s*[✔✓]|\b(?:0|no) (?:error|fail)|\bfail(?:ed|ures)?:? 0\b/i;
const GAP = '…';

/**
 * At most that much of a command's output: its first error with what follows it, and its end. Where nothing looks like
 * an error, its beginning and its end. The first error is usually the cause, and the last lines only count the damage.
 */
export function excerpt(output: string, maxCharacters: number, maxLines = Number.POSITIVE_INFINITY): string {
  const lines = output.split('\n');
  if (output.length <= maxCharacters && lines.length <= maxLines) return output;
  const isError = (line: string): boolean =>
    SOUNDS_LIKE_AN_ERROR.test(line.slice(0, 300)) && !IS_FINE.test(line.slice(0, 300));
  const fromTheError = lines.slice(Math.max(0, lines.findIndex(isError)));
  const whole = fromTheError.join('\n');
  if (whole.length + 2 <= maxCharacters && fromTheError.length < maxLines) {
    return tail(lines.slice(-maxLines).join('\n'), maxCharacters);
  }
  const [share, rows] = [Math.floor(maxCharacters * 0.6), Math.ceil(Math.min(maxLines, lines.length) * 0.6)];
  const start = head(fromTheError.slice(0, rows).join('\n'), share);
  const end = whole
    .slice(start.length + 1)
    .split('\n')
    .slice(-Math.max(1, maxLines - rows - 1));
  return `${start}\n${GAP}\n${tail(end.join('\n'), Math.max(2, maxCharacters - start.length - 3))}`;
}
