// An index may be a list, with a box, a word or a heading for each plan's status.

import { hasNote, ownPartOf, statusOf } from './index-cell.js';
import { idsIn } from './index-rows.js';
import type { Block } from './markdown/blocks.js';
import { plainText } from './markdown/prose.js';

const SEPARATOR = /\s[-–—|]+\s|:\s|\s(?=[([])/;

export interface ListedPlan {
  id: string;
  /** Its status with what follows it, as bare words. */
  cell: string;
  /** Whether those words are in its line, and so can be replaced. */
  isWritten: boolean;
  line: number;
}

export function listedPlans(blocks: Block[]): ListedPlan[] {
  let heading = '';
  return blocks.flatMap((block): ListedPlan[] => {
    if (block.kind === 'heading') heading = plainText(block.source.slice(0, 200));
    if (block.kind !== 'paragraph' || !block.opensItem) return [];
    const [source = ''] = block.source.slice(0, 1000).split('\n');
    const isStruck = /^~~.*~~/.test(source);
    const text = plainText(source.replaceAll('~~', ''));
    // The status may come first, as in "DONE: 001".
    const [lead = '', afterLead = ''] = /^\W*([A-Z][A-Z ]+?)\W+((?:plan )?\d.*)/.exec(text)?.slice(1) ?? [];
    const isLed = statusOf(lead) !== 'UNKNOWN';
    const ids = idsIn(isLed ? afterLead : source).filter((id) => id.length >= 3 || /\]\(|^plan/i.test(source));

    const written = isLed ? lead : writtenStatus(text);
    const ofItsBox = block.isTicked ? 'DONE' : undefined;
    const ofItsHeading =
      /^\W*[a-z' ]{3,14}\W*$/i.test(heading) && statusOf(heading) !== 'UNKNOWN' ? statusOf(heading) : undefined;
    // A box that was ticked later outweighs a word that nobody has updated.
    const isStale = written && ofItsBox && statusOf(written) !== 'REJECTED';
    const cell = isStale ? ofItsBox : (written ?? ofItsBox ?? (isStruck ? 'REJECTED' : ofItsHeading));
    return cell
      ? ids.map((id) => ({ id, cell, isWritten: cell === written && ids.length === 1, line: block.line }))
      : [];
  });
}

/** A title may have such a word too, as "Remove blocked users" has. So it must be in capitals, or stand by itself. */
function writtenStatus(text: string): string | undefined {
  const parts = text.split(SEPARATOR).slice(1);
  const at = parts.findIndex((part) => {
    const own = statusOf(part) === 'UNKNOWN' ? '' : ownPartOf(part);
    return own && (own === own.toUpperCase() || !hasNote(part));
  });
  if (at >= 0) return text.slice(text.lastIndexOf(parts[at] as string)).replace(/^[([](.*)[)\]]$/, '$1');
  return / ((?:TODO|DONE|REJECTED|BLOCKED|IMPLEMENTED|IN PROGRESS)(?: \(.*\))?)\W*$/.exec(text)?.[1];
}
