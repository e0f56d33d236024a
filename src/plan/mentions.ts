import type { Block } from './markdown/blocks.js';
import type { Document } from './markdown/document.js';
import { codesIn, readProse, spell } from './markdown/prose.js';
import { barePath, hasKnownExtension, isPath } from './paths.js';
import type { ScopeEntry } from './scope-entries.js';
import { blocksOf, stepSectionsOf } from './sections.js';
import type { CitedPath } from './types.js';

const CREATED =
  /\b(?:creat|new\b|add\b|generat|renam|mov(?:e|ing)\b|extract|writ(?:e|ten)\b|cri(?:ar|e)\b|novo)|创建|新建|新增|→|->/i;
const DOUBTED =
  /\b(?:no|not|n't|never|missing|absent|nonexistent|deleted|removed|gone|stale|if|would|will|should|e\.g|ignored|gitignored|plan \d+)\b/i;
const LEFT_ALONE = /\b(?:not|never|without|leave|untouched|unchanged|read|see|verify|as in|like|model)\b|n['’]t\b/i;
const NOT_TRACKED = /(?:^|\/)(?:node_modules|dist|build|out|target|public|coverage|logs|tmp|\.next|\.venv|\.git)\//;

/** Every path that the plan names in backticks, other than where it rules paths out or tells when to stop. */
export function readNamedPaths(document: Document, entries: ScopeEntry[]): string[] {
  const ruledOut = new Set(entries.filter(({ side }) => side === 'out').map(({ line }) => line));
  for (const { line } of blocksOf(document, 'stop')) ruledOut.add(line);
  const paths = document.blocks
    .filter(({ line }) => !ruledOut.has(line))
    .flatMap(sourcesOf)
    .flatMap((source) => Array.from(source.matchAll(/`([^`]+)`/g), ([, code = '']) => code));
  return [...new Set([...new Set(paths)].filter(isPath).map(barePath))];
}

/**
 * The files that must already be there: those that open a bullet of the current state, or that it cites by line.
 * A short form, a build product and whatever the plan creates or doubts are left out, for few false alarms.
 */
export function readCitedPaths(document: Document, entries: ScopeEntry[], namedPaths: string[]): CitedPath[] {
  const created = new Set(
    entries
      .filter(
        ({ prose }) =>
          CREATED.test(/^[^(（]*[(（]([^)）]{0,12})/.exec(prose.text)?.[1] ?? prose.text) &&
          !/\(add\b/.test(spell(prose)),
      )
      .flatMap(({ prose }) => prose.codes.map(barePath)),
  );
  const shortForms = new Set(
    namedPaths.flatMap((path) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(index + 1))),
  );
  const cited = new Map<string, CitedPath>();
  for (const block of blocksOf(document, 'currentState')) {
    if (block.kind !== 'paragraph' || !block.source.includes('/')) continue;
    const prose = readProse(block.source);
    for (const [at, sentence] of prose.text.split(/\. /).entries()) {
      if (DOUBTED.test(sentence)) continue;
      const opening = at === 0 ? codesIn(prose, sentence.charAt(0)) : [];
      for (const code of [...opening, ...codesIn(prose, sentence).filter((code) => /:\d/.test(code))].filter(isPath)) {
        const path = barePath(code);
        const isFile = path.includes('/') && hasKnownExtension(path) && !/[*{<$ ]|\.\.\./.test(path);
        const isSure = isFile && !NOT_TRACKED.test(path) && !created.has(path) && !shortForms.has(path);
        if (isSure && !cited.has(path)) cited.set(path, { path, line: block.line });
      }
    }
  }
  return [...cited.values()];
}

function sourcesOf(block: Block): string[] {
  if (block.kind === 'table') return block.rows.flatMap(({ cells }) => cells);
  return block.kind === 'code' ? [] : [block.source];
}

/** The paths that the steps name, other than to say that they stay as they are. */
export function pathsOfSteps(document: Document): string[] {
  const blocks = [
    ...blocksOf(document, 'steps'),
    ...stepSectionsOf(document).flatMap(({ heading, blocks }) => [heading, ...blocks]),
  ];
  const paths = [...new Set(blocks)].flatMap(sourcesOf).flatMap((source) => {
    const prose = readProse(source);
    return prose.text.split(/[.;] /).flatMap((sentence) => (LEFT_ALONE.test(sentence) ? [] : codesIn(prose, sentence)));
  });
  return [...new Set(paths.filter(isPath).map(barePath))];
}
