// OpenSpec: `openspec/changes/NAME/`, whose tasks are grouped under "## 1. Title".

import type { Document } from '../markdown/document.js';
import { numberedSections, type Span } from './format.js';

export function openSpecParts(document: Document): Span[] {
  return numberedSections(document, /^\d+[a-z]?(?:[.):](?!\d) ?| (?![\d.]))/);
}
