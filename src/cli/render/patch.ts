import { plain } from '../../base/text/plain.js';
import type { Style } from './style.js';

export function paintPatchLine(line: string, { green, red, cyan }: Style): string {
  const paints: Record<string, typeof plain> = { '+': green, '-': red, '@': cyan };
  return (paints[line.charAt(0)] ?? plain)(line);
}
