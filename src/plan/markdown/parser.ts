import MarkdownIt from 'markdown-it';

const OPTIONS = { html: false, maxNesting: 100 };

/**
 * CommonMark with GitHub's tables. HTML stays text, so that `<filter>` in a sentence
 * and a `<details>` wrapper hide nothing.
 */
export const inlineParser = new MarkdownIt(OPTIONS);

/** Stops at blocks. Most of a plan's sentences never need their inline markup read. */
export const blockParser = new MarkdownIt(OPTIONS).disable(['inline', 'text_join', 'reference']);
