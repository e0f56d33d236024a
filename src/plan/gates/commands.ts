import { isPath } from '../paths.js';
import { type Call, hasOption, parseShell } from './shell.js';

const names = (list: string) => new Set(list.split(/\s+/));

const SEARCHES = names('grep egrep fgrep rg ag ack');
/** Programs that report on files. That one exits 0 says little about what it printed. */
const INSPECTORS = names(
  'awk basename cat cut du echo fd file find git head jq ls printf readlink realpath sed sort stat tail tr tree uniq wc xargs yq',
);
const ASSERTIONS = names('test [ [[ diff cmp');
/** Programs that check something even when given no argument. */
const CHECKERS = names(
  `actionlint ava bats ctest eslint flake8 golangci-lint hugo jest knip make mocha mypy ninja nox oxlint pest phpstan phpunit
  psalm pyright pytest rake rspec rubocop shellcheck standardrb staticcheck svelte-check swiftlint tox tsc tsgo vitest vue-tsc`,
);
const CHECKING_VERBS = names('test --test unittest check --check lint typecheck vet clippy');
/** Each of their operands is something to do: `make test deploy`. */
const TARGET_RUNNERS = names('make just rake ninja task gradle ./gradlew mvn ./mvnw');
const TOOLS = names(
  `ansible-lint astro bandit bash bazel biome black buf bun bundle bunx cabal cargo cd clang clang-format clang-tidy clojure cmake
  composer corepack coverage curl dart deno docker dotnet dune elixir env false flutter g++ gcc gh gleam go gofmt gofumpt goimports
  govulncheck gradle hadolint hatch helm isort java javac julia just ktlint kubectl lein lua luacheck markdownlint meson mise mix
  mkdir mkdocs moon mvn next nix node npm npx nx pdm perl php pip pip3 pipenv pixi playwright pnpm poetry pre-commit prettier
  prisma pwsh pylint python python3 rails rm Rscript ruby ruff rustc rustfmt sbt sh shfmt sphinx-build stack stylelint swift
  swiftformat task terraform timeout tofu true tsx turbo ty uv uvx vite vp xcodebuild xcrun yamllint yarn zig zsh`,
);
const CHECK_WORD =
  /(?:\b|_)(?:tests?|unittest|specs?|lint\w*|type-?check|check\w*|build|compile|verify|validate|vet|clippy|analy[sz]e|smoke|gate|ci|assemble\w*|test[A-Z]\w*)(?:\b|_)/;

/**
 * Whether a code span is a command line, and not a file, a symbol or a snippet. An unknown program counts
 * only when the sentence speaks of its exit code.
 */
export function isCommand(code: string, saysExitCode = false): boolean {
  if (code.length > 2000 || /^[\w.]+\(| ===? .*[;{]$|=>.*[;{]$|^\w+ = /.test(code)) return false;
  if (saysExitCode && /^[a-z][\w-]* && /.test(code)) return true;
  const first = (parseShell(code) ??
    parseShell(
      code
        .split(' ', 2)
        .join(' ')
        .replace(/["'()]/g, ''),
    ))?.[0];
  if (!first?.program) return false;
  const { program, args } = first;
  if (CHECKERS.has(program)) return true;
  if ([TOOLS, SEARCHES, INSPECTORS, ASSERTIONS].some((set) => set.has(program)) || /^python3\.\d+$/.test(program)) {
    return args.length > 0 || (saysExitCode && /^(?:true|false)$/.test(program));
  }
  if (/^\.\/[\w./-]+$|^(?:[\w.-]+\/)*bin\/[\w-]+$/.test(program))
    return saysExitCode || !/\/$|\.(?!sh$)\w+$/.test(program);
  if (/^(?!\d+\/)[\w./~-]+\/[\w.-]+$/.test(program))
    return (saysExitCode && /\.sh$/.test(program)) || (args.length > 0 && !isPath(code));
  return /^[a-z][\w-]*$/.test(program) && args.length > 0 && (saysExitCode || args.some((arg) => /^--[a-z]/.test(arg)));
}

/** Whether the command is a test, lint, build or assertion, whose exit code is its verdict. */
export function isCheck(command: string): boolean {
  const last = lastCall(command);
  return !!last && isCheckCall(last);
}

export function isCheckCall(last: Call): boolean {
  if (last.negated || ASSERTIONS.has(last.program) || isQuietSearch(last)) return true;
  if (last.program === 'git') return last.args.includes('--check') || last.args.includes('--exit-code');
  if (isInspection(last) || /^(?:cd|rm|mkdir|gofmt|gofumpt|goimports)$/.test(last.program)) return false;
  const words = [last.program, ...last.args];
  if (
    words.some((word) => /^(?:install|add|sync|--version|--help|--list)$/.test(word)) ||
    /^npm ci\b/.test(words.join(' '))
  )
    return false;
  return words.some((word) => (CHECKERS.has(word) && (word !== 'make' || words.length === 1)) || CHECK_WORD.test(word));
}

/** The call whose exit code and output the whole line ends with. */
export function lastCall(command: string): Call | undefined {
  return parseShell(command)?.at(-1);
}

export function isSearch({ program, args }: Call): boolean {
  return SEARCHES.has(program) || (program === 'git' && args[0] === 'grep');
}

export function isQuietSearch(call: Call): boolean {
  return isSearch(call) && hasOption(call, 'q', '--quiet');
}

export function isInspection(call: Call): boolean {
  return isSearch(call) || INSPECTORS.has(call.program);
}

/** Whether it prints a number and not the things counted. */
export function isCounter(call: Call): boolean {
  return (
    call.program === 'wc' ||
    (isSearch(call) && (hasOption(call, 'c', '--count') || call.args.includes('--count-matches')))
  );
}

/** A search's pattern and the paths that it looks in. */
export function operandsOf(search: Call): { pattern: string; paths: string[] } {
  const args = search.args.slice(search.program === 'git' ? 1 : 0);
  const takesValue = /^(?:-[ABCmgtTf]|--(?:glob|type|type-not|include|exclude|exclude-dir|max-count))$/;
  const operands = args.filter((arg, at) => {
    const previous = args[at - 1] ?? '';
    if (previous === '--' || previous === '-e') return true;
    return !arg.startsWith('-') && !takesValue.test(previous);
  });
  const patterns = Math.max(1, args.filter((arg) => arg === '-e').length);
  return { pattern: operands[0] ?? '', paths: operands.slice(patterns) };
}

/** Whether the call only reads files, or moves among them. */
export function isLook(call: Call): boolean {
  if (call.program === 'xargs' || call.args.includes('-exec')) return call.args.some((arg) => SEARCHES.has(arg));
  return isInspection(call) || ASSERTIONS.has(call.program) || call.program === 'cd';
}

/** The words that say what a call does. What follows a checker's name is only what it checks: `pytest tests/upload`. */
export function actionOf({ program, args }: Call): string[] {
  const words = [program, ...args];
  const end = words.findIndex((word) => CHECKERS.has(word) || CHECKING_VERBS.has(word));
  return end < 0 || TARGET_RUNNERS.has(program) ? words : words.slice(0, end + 1);
}
