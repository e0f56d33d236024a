// GSD: `NN-MM-PLAN.md`, with YAML front matter and sections in XML tags. One file is one unit of work.

import { readCriteria } from '../gates/prose/read.js';
import { type Document, readDocument } from '../markdown/document.js';
import { plainText } from '../markdown/prose.js';
import type { Plan } from '../types.js';
import { gsdNumberOf, gsdSummaryOf } from './names.js';

export function readGsd(document: Document, path: string, plan: Plan): Plan {
  const [phase] = String(gsdNumberOf(path)).split('-');
  const files = listIn(document, 'files_modified');
  const objective = tagged(document, 'objective').trim().split('\n')[0] ?? '';
  // Its lines keep their numbers, since the heading takes the place of the first.
  const verification = readDocument(`## Done criteria${tagged(document, 'verification')}`);
  const { gates, deferred, covered } = readCriteria(verification, path);
  return {
    ...plan,
    format: 'gsd',
    title: plainText(objective).slice(0, 200) || plan.id,
    dependsOn: listIn(document, 'depends_on').flatMap((name) => {
      const [, itsPhase = phase, number] =
        /^(?:(\d+(?:\.\d+)?)-(?:[a-z][\w-]*?[-/])?)?(\d+)(?:-PLAN(?:\.md)?)?$/i.exec(name) ?? [];
      return number ? [`${itsPhase}-${number.padStart(2, '0')}-PLAN`] : [];
    }),
    statesDependencies: true,
    // The list is a forecast, so the advisor pass judges what it leaves out.
    scope: { in: files.length ? [...files, gsdSummaryOf(path)] : [], out: [], implied: [], partlyProse: true },
    namedPaths: [...plan.namedPaths, gsdSummaryOf(path)],
    ...(!plan.gates.some(({ declared }) => declared) && { gates, deferred, covered }),
    citedPaths: [],
    tasks: [],
    parts: [],
  };
}

/** What the tag holds, after as many line breaks as come before it. */
function tagged({ text }: Document, tag: string): string {
  const start = text.indexOf(`<${tag}>`);
  const end = text.indexOf(`</${tag}>`, start);
  if (start < 0 || end < 0) return '';
  return text.slice(0, start).replace(/[^\n]+/g, '') + text.slice(start + tag.length + 2, end).replace(/^(?!\n)/, '\n');
}

/** A field of the front matter, as `[a, b]` or with one item on each line. */
function listIn({ frontMatter }: Document, name: string): string[] {
  const [, value = ''] = new RegExp(`^${name}:(.*(?:\\n[ \\t-].*)*)`, 'm').exec(frontMatter.join('\n')) ?? [];
  const items = value.replace(/ #.*/g, '').trim();
  return (items.startsWith('[') ? items.slice(1, items.lastIndexOf(']')).split(',') : items.split('\n'))
    .map((item) =>
      item
        .trim()
        .replace(/^- +/, '')
        .replace(/^["']|["']$/g, ''),
    )
    .filter(Boolean);
}
