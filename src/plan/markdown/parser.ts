import MarkdownIt from 'markdown-it';

// CommonMark with GitHub's tables. HTML stays text, so that `<filter>` in a sentence hides nothing.

/** Stops at blocks: most of a plan's sentences never need their inline markup read. */
export const blockParser = new MarkdownIt({ maxNesting: 100 }).disable(['inline', 'text_join', 'reference']);

/** The low limit on nesting keeps a long run of brackets cheap. */
export const inlineParser = new MarkdownIt({ maxNesting: 8 });
