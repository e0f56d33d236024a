import { MARKER, SECTIONS } from '../contract.js';
import { hasPlaceholder, type Proposal, titleOf } from '../entries.js';
import type { Fault } from './fault.js';

const ELLIPSIS_ROW = /^[\s|]*(?:(?:\.{3}|…)[\s|]*)+$/;

/** The block, its marker, its sections and their order, and that it stands on its own. */
export function* checkShape(plan: Proposal): Iterable<Fault> {
  yield* checkBlock(plan.text);
  if (!titleOf(plan.document)) yield { line: null, message: 'The plan has no title. Add "# TITLE".' };

  const missing = SECTIONS.filter((section) => !('optional' in section) && !plan.sections.has(section.name));
  for (const { name } of missing) {
    yield { line: null, message: `The section "${name}" is missing.`, advisory: name === 'Iteration Reports' };
  }
  for (const { line, title } of plan.repeated) yield { line, message: `"${title}" repeats an earlier section.` };
  for (const [name, { line, blocks }] of plan.sections) {
    const advisory = name === 'Iteration Reports';
    if (!blocks.length) yield { line, message: `The section "${name}" is empty.`, advisory };
    for (const { line, text } of plan.entries(name)) {
      if (!hasPlaceholder(text) && !ELLIPSIS_ROW.test(text)) continue;
      yield { line, message: `${name} has a placeholder instead of content. Write it out in full.`, advisory };
    }
  }
  yield* checkOrder(plan);
  yield* checkSummary(plan);
}

function* checkBlock(text: string): Iterable<Fault> {
  const lines = text.split('\n').flatMap((line, at) => (line.trim() ? [{ text: line.trim(), line: at + 1 }] : []));
  const tags = lines.filter((line) => /^<\/?proposed_plan>$/.test(line.text));
  const [opening, closing] = tags;
  if (tags.map((tag) => tag.text).join('') !== '<proposed_plan></proposed_plan>') {
    yield { line: tags.at(-1)?.line ?? null, message: 'The plan must be in exactly one <proposed_plan> block.' };
  } else if (opening !== lines[0] || closing !== lines.at(-1)) {
    const line = (opening === lines[0] ? lines.at(-1) : lines[0])?.line ?? null;
    yield { line, message: 'There is text outside the <proposed_plan> block.' };
  }
  const inside = lines.filter((line) => line.line > (opening?.line ?? 0) && line !== closing);
  if (!MARKER.test(inside[0]?.text ?? '')) {
    yield { line: inside[0]?.line ?? null, message: 'The first line of the block must be "Iteration: N".' };
  }
  if (inside.filter((line) => line.text.startsWith('>')).length > inside.length / 2) {
    yield { line: null, message: 'The plan is quoted with ">". Write it as ordinary Markdown.' };
  }
}

function* checkOrder(plan: Proposal): Iterable<Fault> {
  const order = [...plan.sections.keys()];
  const opening = (['Round Delta', 'Summary'] as const).filter((name) => plan.sections.has(name));
  const misplaced = opening.find((name, at) => order[at] !== name);
  if (misplaced) yield { line: plan.lineOf(misplaced), message: 'Round Delta, then Summary, must follow the title.' };
  const brief = plan.sections.get('Implementation Brief');
  if (brief && brief.end < plan.text.length) {
    yield { line: brief.line, message: 'Implementation Brief must be the last section.' };
  }
}

function* checkSummary(plan: Proposal): Iterable<Fault> {
  const opening = plan.sections.get('Summary')?.blocks.find((block) => block.kind === 'paragraph');
  if (!opening) return;
  const lacks = [
    ...(/\b(?:first|waves?|start\w*|begin\w*|initial\w*|(?:step|phase) (?:1|one))\b/i.test(opening.source)
      ? []
      : ['its first wave']),
    ...(/\b(?:done|complet\w+|finish\w*|succe\w+|accept\w+|ends? when)\b/i.test(opening.source)
      ? []
      : ['when the work is done']),
  ];
  if (lacks.length) {
    yield { line: opening.line, message: `The opening paragraph of Summary must state ${lacks.join(' and ')}.` };
  }
}
