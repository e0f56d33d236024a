// spec-kit: `specs/NNN-name/`, whose tasks are grouped under "## Phase 1: Title".

import type { Document } from '../markdown/document.js';
import { numberedSections, type Span } from './format.js';

export function specKitParts(document: Document): Span[] {
  return numberedSections(document, /^\P{L}{0,4}Phase (?:\d+(?:\.\d+)?[a-z]?|[A-Z])\b[ :：.—–-]*/iu);
}
