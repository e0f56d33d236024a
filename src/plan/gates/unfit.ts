import { anyOf } from '../any-of.js';
import { isPlanIndex } from '../paths.js';
import type { Expectation, Gate } from '../types.js';
import { isCheckCall, isInspection, isLook, isSearch, operandsOf } from './commands.js';
import { PUBLISHES, unwantedEffectOf } from './effects.js';
import { type Call, hasOption, outsideQuotes, parseShell } from './shell.js';

const PLACEHOLDER = anyOf(
  /<\w[^<>]*>|\{\{|(?<!\$)\{[a-zA-Z_-]+\}| \[[a-z-][\w -]*\](?: |$)/,
  // Go's `./...` is no gap.
  /(?<![./])\.\.\.(?!\w)|…/,
  /\bpath\/to\/|\b(?:NNN|YOUR_\w+)\b/,
);
const OUTSIDE =
  /^(?:[\w-]+=)?(?:~|\$\{?HOME\b|[A-Z]:[\\/]|\/(?:Users|home|root|mnt|Volumes|opt|var|etc|workspaces?|srv|data|private)\b)/;
const WINDOWS_PATH = /(?:^| )[\w.-]+\\\w/;
/** Given no file, these check their empty input, and mostly pass. */
const NEEDS_OPERANDS = /^(?:clang-format|clang-tidy|gofmt|gofumpt|goimports|hadolint|rustfmt|shellcheck|shfmt)$/;
const SYNTAX_CHECK = /^(?:(?:ba|z)?sh -n|node --check|(?:node|perl|ruby) -c|php -l|python3? -m py_compile)$/;
const GIT_STATE =
  "It asks git about the author's commits or working tree, and a gate sees the work staged on its base.";

const CANNOT_FAIL = 'The way that it ends would hide a failure.';
/** As the last word of a line, these exit 0 whatever went before. */
const ALWAYS_SUCCEED = ['true', ':', 'echo', 'printf'];

/** Why code should not take this for a gate, or null if it may. Only a person's own block is spared the question. */
export function whyUnfit({ command, expect }: Pick<Gate, 'command' | 'expect'>): string | null {
  return whyNotRun(command) ?? (showsItsResult(parseShell(command) ?? [], expect) ? null : CANNOT_FAIL);
}

/** Why this command must not be run unasked, or null if it may be. */
export function whyNotRun(command: string): string | null {
  const calls = parseShell(command);
  const interpreted = outsideQuotes(command);
  if (PLACEHOLDER.test(interpreted) || calls?.some(hasQuotedPlaceholder)) return 'It has a placeholder to fill in.';
  if (!calls || interpreted.includes('<<') || interpreted.endsWith('\\'))
    return 'It is not a complete command for bash.';
  if (/(?<![&>])&(?![&>])|^tail -[fF]/.test(interpreted)) return 'It leaves a process running.';
  if (/ [^\s=]*\*\*\//.test(interpreted)) return 'Its unquoted "**" would reach one folder deep in bash.';
  if (WINDOWS_PATH.test(command.replace(/'[^']*'|"(?:[^"\\]|\\.)*"/g, ''))) return 'Its paths are written for Windows.';
  if (leavesCheckout(calls)) return 'It reaches outside the checkout.';
  if (/\$\(git (?!ls-files|grep|rev-parse --show-toplevel)/.test(command)) return GIT_STATE;
  return calls.map((call, at) => whyNotCall(call, calls.slice(0, at))).find(Boolean) ?? null;
}

function whyNotCall(call: Call, earlier: Call[]): string | null {
  if (call.args.some(isPlanIndex)) return 'It reads the plan index, which Improve updates outside the candidate.';
  if (isSearch(call)) return whyNotSearch(call);
  if (isShortened(call)) return 'It does not say which files or which scheme to check.';
  if (namesSeveralScripts(call)) return 'Its "/" seems to stand for several commands.';
  if (call.program === 'git') return whyNotGit(call.args.join(' '), earlier);
  if (/^(?:ba|z)?sh$/.test(call.program) && /^-\w*c$/.test(call.args[0] ?? '')) return whyNotRun(call.args[1] ?? '');
  return isLook(call) ? null : unwantedEffectOf(call);
}

function whyNotGit(words: string, earlier: Call[]): string | null {
  if (/^push\b/.test(words)) return PUBLISHES;
  if (/^(?:ls-files|check-ignore|check-attr|--version|diff (?:HEAD|--cached|--staged) --check)\b/.test(words))
    return null;
  // After a generator, `git diff --exit-code` compares its output with the staged candidate, as its author meant.
  const followsGenerator = earlier.some((call) => !isInspection(call) && call.program !== 'cd');
  const comparesWithIndex =
    /^diff --(?:exit-code|quiet)\b/.test(words) && !/\b(?:HEAD|main|master|[\da-f]{7,})\b/.test(words);
  return followsGenerator && comparesWithIndex ? null : GIT_STATE;
}

function whyNotSearch(search: Call): string | null {
  const { pattern, paths } = operandsOf(search);
  const isRecursive = !search.program.endsWith('grep') || hasOption(search, 'rR', '--recursive');
  if (!pattern || (paths.length === 0 && search.after !== '|' && !isRecursive)) {
    return 'It does not say which files to search.';
  }
  // Tables need their pipes escaped, and so does plain grep. With the wrong kind, a search silently finds nothing.
  const isExtended = !/^(?:grep|git)$/.test(search.program) || hasOption(search, 'EP', '--extended-regexp');
  const isMisescaped = (isExtended ? /\w\\\|\w/ : /\w\|\w/).test(pattern) && !hasOption(search, 'F', '--fixed-strings');
  return isMisescaped ? 'Its "|" would be searched for as a character, where alternatives seem to be meant.' : null;
}

function isShortened({ program, args, after }: Call): boolean {
  if (program === 'xcodebuild') return !args.some((arg) => /^-(?:scheme|target|project|workspace)$/.test(arg));
  if (after === '|') return false;
  const hasOnlyOptions = NEEDS_OPERANDS.test(program) && args.every((arg) => arg.startsWith('-'));
  return hasOnlyOptions || SYNTAX_CHECK.test([program, ...args].join(' '));
}

/** As in `npm run build/test/lint`. */
function namesSeveralScripts(call: Call): boolean {
  const script = call.args.find((arg) => arg !== 'run') ?? '';
  if (!/^(?:npm|pnpm|yarn|bun|make|just)$/.test(call.program) || script.includes('.')) return false;
  return script.split('/').filter((name) => isCheckCall({ ...call, args: [name] })).length > 1;
}

/** A search may well look for "<div>". */
function hasQuotedPlaceholder(call: Call): boolean {
  return (isSearch(call) ? operandsOf(call).paths : call.args).some((arg) => /^<[\w -]+>$|^\.\.\.$/.test(arg));
}

function leavesCheckout(calls: Call[]): boolean {
  let depth = 0;
  for (const call of calls) {
    const operands = isSearch(call) ? operandsOf(call).paths : call.args;
    const climbsOut = (word: string) => (/^(?:\.\.(?:\/|$))+/.exec(word)?.[0].match(/\.\./g)?.length ?? 0) > depth;
    if ([call.program, ...call.assignments, ...operands].some((word) => OUTSIDE.test(word) || climbsOut(word)))
      return true;
    // A scratch file is fine to write, but one that an earlier step left is not there to read.
    const readsFiles = isInspection(call) || /^(?:test|\[|rm|diff|cmp|bash|sh|node|python3?)$/.test(call.program);
    if (readsFiles && operands.some((word) => /^\/(?:tmp\/|$)/.test(word))) return true;
    if (call.assignments.some((word) => /[=:]\/(?!usr\/|bin\b|dev\/null|\/)/.test(word))) return true;
    if (call.program !== 'cd') continue;
    const [folder = '/'] = operands;
    if (/^[/$]/.test(folder)) return true;
    for (const name of folder.split('/')) depth += name === '..' ? -1 : Number(name !== '' && name !== '.');
  }
  return false;
}

/** Whether the way that the whole line ends can show that the expectation is met. */
function showsItsResult(calls: Call[], expect: Expectation): boolean {
  const last = calls.at(-1);
  if (!last || expect.kind === 'prints') return !!last;
  const feeds = (operators: Call['after'][]): Call[] =>
    calls.filter((call, at) => operators.includes(calls[at + 1]?.after ?? '') && call.program !== 'cd');

  if (expect.kind === 'succeeds' || expect.kind === 'fails') {
    // `npm test | cut -c1-80`, `npm test || exit 0` and `npm test; npm run lint` exit 0 whatever the tests do.
    const lastChain = calls.findLast(({ after }) => after !== '&&' && after !== '|') ?? last;
    const isAssertion = (call: Call): boolean =>
      isSearch(call) || !isInspection(call) || call.program === 'xargs' || call.args.includes('-e');
    const givesUp = ALWAYS_SUCCEED.includes(last.program) || (last.program === 'exit' && last.args[0] === '0');
    if (last.after === '|' && (!isAssertion(last) || last.program === 'tee')) return false;
    if (lastChain.after === '') return true;
    return !givesUp && (lastChain.after === '||' || last.args.includes('$?') || !feeds([';']).some(isCheckCall));
  }
  // `tsc | grep error` also finds nothing when tsc does not start, and `build && grep x out` mixes two programs' output.
  const isMetBySilence = expect.kind === 'nothing' || expect.min === 0;
  return !feeds(['&&', ';']).length && !(isMetBySilence && !feeds(['|']).every(isInspection));
}
