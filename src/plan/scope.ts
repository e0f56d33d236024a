import { posix } from 'node:path';
import { anyOf } from './any-of.js';
import { LOCKFILES } from './generated-files.js';
import { folderOf, foldersAbove, isPlanIndex } from './paths.js';
import { compilePatterns, matches, mayMeet, type Pattern } from './patterns.js';
import type { Plan, Scope } from './types.js';

/** What decides how the repository is checked, or what an agent obeys. Only a plan can open these. */
const GUARDED = anyOf(
  /^\.github\/(?:workflows|actions|agents|instructions|prompts|copilot)|^\.(?:circleci|buildkite|woodpecker|gitea|forgejo|gitlab|ci|husky|githooks)\//i,
  /(?:^|\/)(?:\.(?:gitlab-ci|travis|drone|woodpecker|pre-commit-config)|(?:azure|bitbucket)-pipelines|lefthook)\.ya?ml$|(?:^|\/)Jenkinsfile/,
  /(?:^|\/)(?:(?:AGENTS|CLAUDE|GEMINI)(?:\.\w+)?\.md$|\.(?:agents?|codex|claude|cursor|gemini|windsurf)(?:\/|$)|\.(?:cursorrules|mcp\.json)$)/,
  /(?:^|\/)(?:improve\.json|\.worktreeinclude|WORKFLOW\.improve\.md)$|^(?:advisor-)?plans\/(?!README\.md)/,
);

export interface ScopeCheck {
  /** Paths that fail the round. */
  outOfScope: string[];
  /** Paths that the scope neither lists nor rules out. The advisor pass may object to them. */
  undecided: string[];
  /** Paths beyond the scope that the executor declared. Each fails unless the advisor pass accepts it. */
  unlisted: string[];
}

/**
 * Sorts out the changed paths that the plan does not allow. `declared` are those that the executor may add, and
 * `otherPlans` those that it may change only if the plan names them.
 */
export function checkScope(
  plan: Plan,
  changedPaths: string[],
  declared: string[] = [],
  otherPlans: string[] = [],
): ScopeCheck {
  const { scope } = plan;
  const named = compilePatterns(plan.namedPaths).filter(({ text, isGlob }) => !isGlob && /\.\w+$|file$/.test(text));
  const isOpen = scope.partlyProse || scope.in.length === 0;
  const asked = new Set(declared);
  const plans = new Set(otherPlans);
  const sortOf = (path: string): keyof ScopeCheck | 'in' | 'excluded' => {
    const verdict = verdictOf(scope, path);
    if (verdict === 'in') return 'in';
    if (verdict === 'out') return scope.doubtful?.includes(path) ? 'undecided' : 'excluded';
    if (plans.has(path) && !plan.namedPaths.includes(path)) return 'outOfScope';
    if (isOpen || endsLike(named, path) || endsLike(patternsOf(scope).in, path)) return 'undecided';
    return asked.has(path) && !GUARDED.test(path) ? 'unlisted' : 'outOfScope';
  };

  const sorted = changedPaths.map((path) => ({ path, sort: sortOf(path) }));
  const ofManifests = sortsByLockfile([...scope.in.map((path) => ({ path, sort: 'in' as const })), ...sorted]);
  const result: ScopeCheck = { outOfScope: [], undecided: [], unlisted: [] };
  for (const { path, sort } of sorted) {
    const ofItsManifests = sort === 'excluded' ? [] : [...(ofManifests.get(pairingOf(path)) ?? [])];
    if (sort === 'in' || ofItsManifests.includes('in')) continue;
    // A lockfile stands or falls with its manifest.
    const follows = ofItsManifests.includes('undecided') || ofItsManifests.includes('unlisted');
    result[follows ? 'undecided' : sort === 'excluded' ? 'outOfScope' : sort].push(path);
  }
  return result;
}

/** Whether a change that keeps to the plan could bring this file or folder into being. In doubt, it could. */
export function mayCreate(plan: Plan, path: string): boolean {
  const [wanted] = compilePatterns([path]);
  const open = [...patternsOf(plan.scope).in, ...(plan.scope.partlyProse ? compilePatterns(plan.namedPaths) : [])];
  return !wanted || open.length === 0 || open.some((pattern) => mayMeet(pattern, wanted));
}

/** Whether the path is part of the plan's work. The index, which most plans list and every run changes, is not. */
export function inScope(plan: Plan, path: string): boolean {
  return !isPlanIndex(path) && verdictOf(plan.scope, path) === 'in';
}

/** Whether two plans may change the same file, the index aside. A plan with no paths overlaps nothing. */
export function scopesOverlap(a: Scope, b: Scope): boolean {
  const [one, other] = [patternsOf(a), patternsOf(b)];
  for (const path of one.plain) if (other.plain.has(path) || other.folders.has(path)) return true;
  for (const path of other.plain) if (one.folders.has(path)) return true;
  const meets = (globs: Pattern[], rest: Pattern[]) => globs.some((glob) => rest.some((next) => mayMeet(glob, next)));
  return meets(one.globs, other.work) || meets(other.globs, one.work);
}

/** In scope wins, except over a narrower exclusion: `src/` but not `src/legacy.ts`. */
function verdictOf(scope: Scope, path: string): 'in' | 'out' | 'unlisted' {
  const patterns = patternsOf(scope);
  const allowed = patterns.in.filter((pattern) => matches(pattern, path));
  const excluded = patterns.out.filter((pattern) => matches(pattern, path));
  if (allowed.length === 0) return excluded.length > 0 ? 'out' : 'unlisted';
  const isCarvedOut = ({ prefix, text }: Pattern) =>
    prefix !== '' && excluded.some((narrower) => narrower.text !== text && narrower.prefix.length > prefix.length);
  return allowed.every(isCarvedOut) ? 'out' : 'in';
}

/** Plans shorten paths from the left, so `lib/types.py` may mean `src/core/lib/types.py`. */
function endsLike(patterns: Pattern[], path: string): boolean {
  const names = path.split('/');
  return names.some((_, at) => patterns.some((pattern) => matches(pattern, names.slice(at).join('/'))));
}

/** How the manifests of each possible lockfile were sorted. A workspace keeps one lockfile above all its manifests. */
function sortsByLockfile(sorted: { path: string; sort: string }[]): Map<string, Set<string>> {
  const sorts = new Map<string, Set<string>>();
  for (const { path, sort } of sorted) {
    const kind = LOCKFILES.findIndex(([manifest]) => manifest.test(posix.basename(path)));
    const keys = kind < 0 ? [] : foldersAbove(path).map((folder) => `${kind}:${folder}`);
    for (const key of keys) sorts.set(key, (sorts.get(key) ?? new Set<string>()).add(sort));
  }
  return sorts;
}

function pairingOf(path: string): string {
  return `${LOCKFILES.findIndex(([, lockfile]) => lockfile.test(posix.basename(path)))}:${folderOf(path)}`;
}

/** A batch compares every pair of plans, so each scope is compiled once. */
const compiled = new WeakMap<Scope, ReturnType<typeof compileScope>>();

function patternsOf(scope: Scope) {
  const patterns = compiled.get(scope) ?? compileScope(scope);
  compiled.set(scope, patterns);
  return patterns;
}

function compileScope(scope: Scope) {
  const allowed = compilePatterns([...scope.in, ...scope.implied]);
  const work = allowed.filter(({ text }) => !isPlanIndex(text));
  const plain = work.filter(({ isGlob }) => !isGlob).map(({ text }) => text);
  const folders = plain.flatMap((path) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index)));
  const globs = work.filter(({ isGlob }) => isGlob);
  return {
    in: allowed,
    out: compilePatterns(scope.out),
    work,
    globs,
    plain: new Set(plain),
    folders: new Set(folders),
  };
}
