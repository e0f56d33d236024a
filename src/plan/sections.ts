import type { Block } from './markdown/blocks.js';
import { type Document, findSections, labelOf, type Section } from './markdown/document.js';
import { plainText } from './markdown/prose.js';

/** The parts of a plan, by the titles that people give them. */
const TITLES = {
  done: /^(?:(?:(?!not? |non-|old |previous |original )[\w-]+ ){0,2}(?:done|acceptance|completion|success|exit) (?:criteri|checklist|checks|conditions)|definition of done|done (?:when|means)|(?:done|acceptance)(?:$| \()|crit[ée]rios? de (?:conclus|aceit|pronto|acepta|finaliza)|crit[èe]res d|(?:akzeptanz|abnahme)kriterien|kritéria|完成标准|完成条件|验收标准|完了条件)/,
  verification:
    /^(?:(?:final |full )?(?:verification|validation)(?:$| ?[(:/&—–-]| (?:and|commands|gates?|plan|steps|checklist)\b)|verify$|how to (?:verify|test)|tests? ?(?:\/|and|&) ?(?:acceptance|verification|validation)|verifica[çc]|ověření|验证)/,
  tests: /^(?:test(?:ing)? plan|tests?$|testing$|test cases)/,
  commands:
    /^(?:(?:useful |key |project |repo |verification )?commands?(?:$| \(| you| to | needed| reference)|comandos|příkazy|.{0,6}命令)/,
  scope: /^(?:(?:change |file |write )?scope(?:$| ?[(:/&—–-]| and\b| of\b)|boundaries|escopo|alcance|rozsah|范围|範圍)/,
  steps:
    /^(?:(?:implementation |concrete )?(?:steps|tasks)\b|implementation(?: brief| plan)?$|milestones|plan of work|passos|etapas|pasos|kroky|.{0,4}步骤)/,
  stop: /^(?:stop(?:$| conditions?| if| and| when)|escape hatch|when to stop|(?:rollback ?\/ ?)?abort criteria|condições de (?:parada|stop)|停止条件|stop ?条件)/,
  progress: /^progress$/,
  dependencies: /^(?:depends on|dependencies)$/,
  currentState: /^(?:current (?:state|behaviou?r|code)|context and orientation|evidence|estado atual|当前状态|现状)/,
};

export type Part = keyof typeof TITLES;

/** The blocks of that part, from its heading on. A bold line may stand in for the heading. */
export function blocksOf(document: Document, part: Part): Block[] {
  const sections = findSections({ ...document, sections: bodySections(document) }, TITLES[part]);
  if (sections.length === 0) return labelledBlocks(document.blocks, TITLES[part]);
  // Beside the plan's own criteria, those of its single steps describe states that later steps may undo.
  const depth = sections.reduce((least, section) => Math.min(least, section.depth), 6);
  return sections.filter((section) => section.depth === depth).flatMap(withHeading);
}

/**
 * The last step if it is called something like "Run the full verification", or else its "Verify:" lines.
 * What an earlier step verifies, a later one may undo.
 */
export function finalVerificationOf(document: Document): Block[] {
  const last = stepSectionsOf(document).at(-1);
  if (!last) return [];
  if (/\b(?:verif|validat|gates?\b)/i.test(last.title)) return withHeading(last);
  const start = last.blocks.findIndex((block) => block.kind === 'paragraph' && /^\W*verif\w+\W*:/i.test(block.source));
  return start < 0 ? [] : [last.heading, ...last.blocks.slice(start)];
}

export function stepSectionsOf(document: Document): Section[] {
  return findSections(document, /^(?:step|task|phase|slice|milestone|passo|etapa|krok|步骤) ?\d/);
}

function withHeading({ heading, blocks }: Section): Block[] {
  return [heading, ...blocks];
}

export function isTitleOf(part: Part, title: string): boolean {
  return TITLES[part].test(labelOf(title));
}

/** A plan called "Validation: reject empty names" is not its own validation section. */
function bodySections({ sections }: Document) {
  const [first] = sections;
  const isTitle = first && first.depth === 1 && first.blocks.some(({ kind }) => kind === 'heading');
  return isTitle ? sections.slice(1) : sections;
}

/** What follows the one line "**Done criteria**" or "Done when:". Several such lines belong to steps. */
function labelledBlocks(blocks: Block[], title: RegExp): Block[] {
  const starts = blocks.flatMap((block, at) => (title.test(labelIn(block) ?? '') ? [at + 1] : []));
  if (starts.length !== 1) return [];
  const rest = blocks.slice(starts[0]);
  const end = rest.findIndex((block) => block.kind === 'heading' || namesAPart(labelIn(block)));
  return end < 0 ? rest : rest.slice(0, end);
}

function labelIn(block: Block): string | null {
  if (block.kind !== 'paragraph' || block.nesting > 0 || block.source.length > 60) return null;
  return /^\*\*[^*]+\*\*:?$|:$/.test(block.source) ? labelOf(plainText(block.source)) : null;
}

function namesAPart(label: string | null): boolean {
  return label !== null && (/^notes?$/.test(label) || Object.values(TITLES).some((title) => title.test(label)));
}
