import type { Document } from './markdown/document.js';
import { codesIn, MARK, type Prose, readProse, withoutAsides } from './markdown/prose.js';
import { pathsOfSteps } from './mentions.js';
import { barePath, folderOf, hasKnownExtension, isPath, namesAPart } from './paths.js';
import type { ScopeEntry } from './scope-entries.js';
import type { Scope } from './types.js';

/** Where a bullet stops listing and starts explaining. */
const EXPLANATION = / [—–-]+ |—|[.。](?: |$)/;
const EXCEPTION = /\b(?:except|excluding|other than|but not|not|never)\b/i;
/** An exclusion with these words leaves some of its file open. */
const ALL_BUT = new RegExp(
  `${MARK}[ ,(—–-]*(?:(?:all|anything|everything|untouched|unchanged),? )?(?:except|other than|apart from|aside from|beyond|besides|lines? \\d)`,
  'i',
);
const OPEN_ENDED =
  /\b(?:(?:and|plus|with|\+) (?:\w+ ){0,3}(?:tests?|specs?|docs|callers|fixtures|snapshots|files)|any|wherever|whichever|whatever|related|as (?:needed|required)|call[ -]?sites|importers|etc|e\.g|or (?:similar|equivalent|a new|the))\b|…/i;
/** The words that may surround paths which are ruled out whole. */
const WHOLE_PATHS = new RegExp(
  `^(?:${MARK}|[ ,;/+&、，]|\\b(?:do not (?:touch|edit|modify|change)|and|or|the|any|all|anything|everything|every|files?|source|code|changes?|edits?|to|under|in|inside|of|itself|themselves|entirely|directory|folder)\\b)*$`,
  'i',
);
/** Names that a repository has at its root, and so are no short form of another path. */
const ROOT_FILE = /^(?:\.|[A-Z]+(?:\.md)?$|package|tsconfig|pyproject|Cargo|go\.|\w+file$)/;

/** The patterns of a plan's scope. `namedPaths` tell what its short forms stand for. */
export function readScope(entries: ScopeEntry[], document: Document, namedPaths: string[]): Scope {
  const scope: Scope = { in: [], out: [], implied: [], partlyProse: false };
  const explained: string[] = [];
  let parent: { folder: string; nesting: number } | null = null;
  for (const entry of entries) {
    const prose = withBarePathsMarked(entry.prose);
    const head = withoutAsides(prose.text).split(EXPLANATION)[0] ?? '';
    if (entry.side === 'out') {
      const listed = head.split(/[:：]/)[0] ?? '';
      const isWhole = WHOLE_PATHS.test(listed) && !ALL_BUT.test(prose.text);
      const paths = isWhole ? pathsIn(prose, listed).filter((path) => !namesAPart(path)) : [];
      scope.out.push(...paths);
      if (!WHOLE_PATHS.test(prose.text.replace(/[.。]$/, ''))) explained.push(...paths.map(barePath));
      continue;
    }
    const listed = head.split(EXCEPTION)[0]?.split(/ (?:only )?(?:if|when) /)[0] ?? '';
    // "Tests — `a.test.ts`" and "the parser (`src/parse.ts`)" name their paths after the words.
    const leading = pathsIn(prose, listed);
    const paths = leading.length > 0 ? leading : pathsIn(prose, prose.text.split(EXCEPTION)[0] ?? '');
    if (parent && entry.nesting <= parent.nesting) parent = null;
    if (paths.length === 0 && /\b(?:listed|drift[ -]check)\b/i.test(prose.text)) scope.in.push(...driftPaths(document));
    const isNote = paths.length === 0 && (parent !== null || head.endsWith(':'));
    if (!isNote && (leading.length === 0 || OPEN_ENDED.test(head))) scope.partlyProse = true;
    scope.in.push(...paths);
    scope.implied.push(...siblingsOf(paths, parent?.folder ?? ''));
    if (paths[0] && !parent) parent = { folder: folderOf(barePath(paths[0])), nesting: entry.nesting };
  }
  const excluded = new Set(scope.out.map(barePath));
  const spelledOut = fullForms(scope.in, namedPaths).filter((path) => !excluded.has(path));
  const doubtful = explained.length ? pathsOfSteps(document).filter((path) => explained.includes(path)) : [];
  return {
    ...scope,
    in: unique(scope.in),
    out: unique(scope.out),
    implied: unique([...scope.implied, ...spelledOut]),
    ...(doubtful.length > 0 && { doubtful }),
  };
}

function pathsIn(prose: Prose, slice: string): string[] {
  const words = codesIn(prose, slice).flatMap((code) => code.split(/ (?:→|->|=>) /));
  // A rare extension is known once a full path has shown it: `sounds/win.opus`, `lose.opus`.
  const extensions = new Set(words.filter(isPath).map((path) => /\.\w+$/.exec(path)?.[0]));
  return words.filter((word) => isPath(word) || extensions.has(/^[\w-]+(\.\w+)$/.exec(word)?.[1] ?? ''));
}

/** Not every author puts a path in backticks. Without them, only what is plainly a path counts. */
function withBarePathsMarked(prose: Prose): Prose {
  if (prose.codes.length > 0) return prose;
  const isPlainly = (word: string) => isPath(word) && (hasKnownExtension(barePath(word)) || /\/\**$/.test(word));
  const words = prose.text.split(' ').map((word) => {
    const [, bare = '', punctuation = ''] = /^(.*?)([,;.:]?)$/.exec(word) ?? [];
    return isPlainly(bare) ? `\`${bare}\`${punctuation}` : word;
  });
  return readProse(words.join(' '));
}

/** `Toast.tsx` after `src/ui/Modal.tsx`, or in a list under `src/ui/`. */
function siblingsOf(paths: string[], parentFolder: string): string[] {
  let folder = parentFolder;
  return paths.map(barePath).flatMap((path) => {
    if (!path.includes('/')) return folder && !ROOT_FILE.test(path) ? [folder + path] : [];
    folder = folderOf(path);
    return [];
  });
}

/** `lib/types.py` is `src/core/lib/types.py` if that is the one longer path the plan names. */
function fullForms(patterns: string[], namedPaths: string[]): string[] {
  const byEnding = new Map<string, string[]>();
  for (const path of namedPaths) {
    for (const { index } of path.matchAll(/\/(?=.)/g)) {
      const ending = path.slice(index + 1);
      byEnding.set(ending, [...(byEnding.get(ending) ?? []), path].slice(0, 2));
    }
  }
  return patterns.map(barePath).flatMap((pattern) => {
    const longer = byEnding.get(pattern) ?? [];
    return longer.length === 1 && hasKnownExtension(pattern) && !ROOT_FILE.test(pattern) ? longer : [];
  });
}

/** "The files listed in the drift check" are the arguments of its `git diff`. */
function driftPaths({ text }: Document): string[] {
  const listed = /drift check[^`]{0,80}`[^`]{0,300}? -- ([^`]{1,4000})`/i.exec(text)?.[1] ?? '';
  return listed.split(/\s+/).filter(isPath);
}

function unique(patterns: string[]): string[] {
  return [...new Set(patterns)];
}
