import type { View } from '../../client/status.js';
import type { Style } from './style.js';

/** What these kinds of workflow add to their status. */
export function advisorLines(_view: View, _style: Style): string[] {
  return [];
}
