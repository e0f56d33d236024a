import { type Block, type Heading, readBlocks } from './blocks.js';
import { plainText } from './prose.js';

export interface Document {
  text: string;
  /** The lines between the opening `---` pair, which begin at line 2. */
  frontMatter: string[];
  blocks: Block[];
  /** One for each heading, in order. */
  sections: Section[];
}

export interface Section {
  heading: Heading;
  /** The heading as bare words. */
  title: string;
  depth: number;
  line: number;
  /** Offsets in the text: of the heading's line, of the line after it, and past the last subsection. */
  start: number;
  bodyStart: number;
  end: number;
  /** Everything below the heading, subsections included. */
  blocks: Block[];
}

const FRONT_MATTER = /^(---|\+\+\+) *\n(?=[\w"#-][^\n]*[:=])((?:[^\n]*\n){1,200}?)(?:\1|\.\.\.) *(?:\n|$)/;
const WRAPPER_TAG = /^<\/?(?:proposed_plan|details)> *$/gm;

/** Parses Markdown with LF line ends. Lines and offsets always refer to the text as given. */
export function readDocument(text: string): Document {
  const [whole = '', , frontMatter = ''] = FRONT_MATTER.exec(text) ?? [];
  const body = blank(whole) + text.slice(whole.length).replace(WRAPPER_TAG, '');
  const markdown = unwrapped(withoutComments(asTyped(body)));
  const strict = readBlocks(markdown);
  const last = strict.at(-1);
  const blocks = last?.kind === 'code' && last.isUnclosed ? readBlocks(withNestedFences(markdown)) : strict;
  return { text, frontMatter: frontMatter.split('\n').slice(0, -1), blocks, sections: sectionsOf(blocks, text) };
}

/** The outermost sections whose title matches, once numbering, emoji and letter case are set aside. */
export function findSections(document: Document, title: RegExp): Section[] {
  const found: Section[] = [];
  for (const section of document.sections) {
    const isNested = section.start < (found.at(-1)?.end ?? 0);
    if (!isNested && title.test(labelOf(section.title))) found.push(section);
  }
  return found;
}

/** "4. ✅ Done Criteria:" gives "done criteria". */
export function labelOf(title: string): string {
  return title
    .slice(0, 200)
    .toLowerCase()
    .replace(/^\P{L}+/u, '')
    .replace(/[:：. ]+$/, '');
}

function sectionsOf(blocks: Block[], text: string): Section[] {
  const lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  const offsetOf = (line: number) => lineStarts[line - 1] ?? text.length;
  const sections: Section[] = [];
  let open: Section[] = [];
  for (const block of blocks) {
    if (block.kind === 'heading') {
      for (const section of open) if (section.depth >= block.depth) section.end = offsetOf(block.line);
      open = open.filter(({ depth }) => depth < block.depth);
    }
    for (const section of open) section.blocks.push(block);
    if (block.kind !== 'heading') continue;
    const { depth, line, source } = block;
    const isUnderlined = !text.slice(offsetOf(line), offsetOf(line + 1)).includes('#');
    const bodyStart = offsetOf(line + (isUnderlined ? source.split('\n').length + 1 : 1));
    const extent = { start: offsetOf(line), bodyStart, end: text.length };
    const section: Section = { heading: block, title: plainText(source), depth, line, ...extent, blocks: [] };
    sections.push(section);
    open.push(section);
  }
  return sections;
}

/** Undoes what a word processor or a web page does to pasted Markdown. */
function asTyped(text: string): string {
  return text.replaceAll('\u00a0', ' ').replace(/^( *)[•◦▪][ \t]/gm, '$1- ');
}

/** A criterion that was commented out is no criterion. Only comments that begin a line count. */
function withoutComments(text: string): string {
  return text.replace(/^ {0,3}<!--(?:(?!<!--|```)[\s\S])*?-->/gm, blank);
}

/** ExecPlans, and plans copied from a chat, come inside one `md` fence. */
function unwrapped(text: string): string {
  const [opening, fence] = /^\s*(`{3,}|~{3,})(?:md|markdown) *(?=\n)/.exec(text) ?? [];
  const trimmed = text.trimEnd();
  if (!opening || !fence || !trimmed.endsWith(`\n${fence}`)) return text;
  return blank(opening) + trimmed.slice(opening.length, -fence.length);
}

/**
 * Authors put a ```sh block inside another block of three backticks. For Markdown its end closes the outer one, whose
 * own end then opens a block that never closes. If the fences pair up as their author meant, the outer ones get longer.
 */
function withNestedFences(text: string): string {
  const lines = text.split('\n');
  const open: number[] = [];
  for (const [at, line] of lines.entries()) {
    const [fence, info] = /^\s*```(\w?)[^`]*$/.exec(line) ?? [];
    if (!fence) continue;
    const start = info ? undefined : open.pop();
    if (start === undefined) open.push(at);
    else if (!open.length) for (const end of [start, at]) lines[end] = String(lines[end]).replace('```', '````');
  }
  return open.length ? text : lines.join('\n');
}

function blank(text: string): string {
  return text.replace(/[^\n]+/g, '');
}
