// A model's text goes into a plan byte for byte. If a run would take it for more than text, it goes inside a fence.

import MarkdownIt from 'markdown-it';
import { fence } from '../../../base/text/markdown.js';
import { readDocument } from '../../../plan/markdown/document.js';
import { readPlan } from '../../../plan/read.js';

/** Puts Markdown in its place, such as after a bullet. */
export type Form = (markdown: string) => string;

const withHtml = new MarkdownIt({ html: true, maxNesting: 40 });

/** The list after the text is bait for a label such as "In scope:". */
const planAround = (markdown: string): string => `# Probe

## Status

- Priority: P1
- Depends on: none
- Planned at: abcdef1
- Lane: standard

## Notes

${markdown}

- \`bait.js\`
- Install: \`make\`

## Scope

- \`probe.js\`

## Steps

### Step 1: Probe

## Done criteria

\`\`\`json improve-gates
[{"run": "make"}]
\`\`\`
`;

export function asWritten(given: string, form: Form = (markdown) => markdown): string {
  const text = tidy(given);
  return text && form(isOnlyText(form(text)) ? text : fence(text, 'text'));
}

export const asItem: Form = (markdown) => `- ${markdown.replace(/\n(?=[^\n])/g, '\n  ')}`;

/** Beside the label, or below it if there are several lines, which may be a list or a table. */
export function after(label: string): Form {
  return (markdown) => `${label}${markdown.includes('\n') ? '\n\n' : ' '}${markdown}`;
}

export function itemAfter(label: string): Form {
  return (markdown) => asItem(after(label)(markdown));
}

/** Asks the plan reader itself, so that there is no second list of what it reacts to. */
export function isOnlyText(markdown: string): boolean {
  return meaningOf(planAround(markdown)) === meaningOf(planAround('Text.')) && !hidesSomething(markdown);
}

function meaningOf(text: string): string {
  const { gates, scope, setup, steps, environment, problems } = readPlan(Buffer.from(text), 'probe.md').plan;
  if (problems.some(({ severity }) => severity === 'error')) return 'unreadable';
  const outline = readDocument(text).sections.flatMap(({ depth, title }) => (depth <= 2 ? title : []));
  return JSON.stringify([gates.map(({ command }) => command), scope, setup, steps, environment, outline]);
}

/** On a page, HTML and link definitions are not shown to whoever approves the plan, and an image is fetched. */
function hidesSomething(markdown: string): boolean {
  const found = {};
  const tokens = withHtml.parse(markdown, found).flatMap((token) => [token, ...(token.children ?? [])]);
  return 'references' in found || tokens.some(({ type }) => /^(?:html_|image)/.test(type));
}

function tidy(text: string): string {
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .trimEnd()
    .replace(/^\s*\n/, '');
}
