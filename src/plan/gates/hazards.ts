import { isInspection, isSearch, operandsOf } from './commands.js';
import { type Call, hasOption, outsideQuotes, parseShell } from './shell.js';

/** Tested against each call as its program and arguments. Searches are exempt: their arguments are only text. */
const HAZARDS: [why: string, pattern: RegExp][] = [
  [
    'It starts a server or a watcher, which never ends.',
    /^(?:npm|pnpm|yarn|bun|deno|make|just|task|turbo|nx|mise|vp|npx|bunx)\b(?! (?:test|audit|ls|install)\b).* (?:\S+:)?(?:dev|start|serve|server|preview|watch|storybook)(?::(?!build|check|test)\S+)?(?: |$)| --watch(?:All)?(?: |=true|$)| --ui\b|\b(?:tsc|vitest|jest|mocha)\b.* -w\b|\b(?:nodemon|uvicorn|gunicorn|runserver|http\.server|http-server|bootRun|spring-boot:run|phx\.server)\b|\b(?:next|nuxt|astro|vite|wrangler|hugo|mkdocs|jekyll|rails|flask|artisan|cargo|dotnet|vitest|ng|expo|tauri) (?:dev|start|serve|server|preview|watch|s)\b|\b(?:flask|streamlit|flutter) run\b|(?:^|npx )vite$/,
  ],
  [
    'It is a browser or end-to-end suite, which needs more than a checkout.',
    /^(?!.*\b(?:tsc|eslint|biome|prettier|ruff|vet|--list|--ignore|--exclude)\b).*(?:\b(?:playwright|cypress|puppeteer|selenium|wdio|detox|lighthouse|lhci|chromatic|test:browser|test:visual|test:system)\b(?![./-])|[ :-]e2e(?:[ :/-]|$))/,
  ],
  [
    'It publishes, deploys or changes something outside the checkout.',
    /^(?!.* --dry-run\b)(?:(?!.*\b(?:test|pytest|vitest|jest|rspec)\b).*[ :/](?:publish|deploy|release|upload|push|migrate|seed)(?:\.sh|:(?!check|test|verify|dry|lint)\S+)?(?<!(?:-c|--configuration|--profile|check:|test:|build:|verify:) ?release)(?: |$)|(?:terraform|tofu|pulumi|helm|cdk) (?:apply|destroy|up|plan|install|upgrade)\b)|^(?:sudo|apt|apt-get|brew|kill|pkill|killall|systemctl|semantic-release)\b|\b(?:install|add|i) (?:-g|--global)\b|\b(?:db[: ]reset|db:drop)\b/,
  ],
  [
    'It needs a service, a device or an account.',
    /^(?:curl|wget|ssh|scp|nc|gh|aws|gcloud|az|kubectl|docker|docker-compose|podman|psql|mysql|redis-cli|vercel|netlify|fly|flyctl|heroku|adb|open|xdg-open)(?: |$)/,
  ],
  [
    'It rewrites files, so later gates would not see the candidate.',
    /^(?!.*(?:check|--diff|--dry-run|--verify|--lint|--test|--set-exit| -[ld]\b))(?:\S+ (?:run )?(?:fmt|format)(?: |$)|black |isort )| --(?:write|fix|update-snapshots?|updateSnapshot)(?: |$)|[ :]\w+:(?:fix|write)(?: |$)|^gofmt .*-w\b/,
  ],
];
const PLACEHOLDER =
  /<[a-zA-Z][^<>]*>|(?<![./])\.\.\.(?!\w)|…|\bpath\/to\/|\{\{|\b(?:NNN|YOUR_\w+)\b|(?<!\$)\{[a-zA-Z_-]+\}| \[[a-z-][\w -]*\](?: |$)/;
const OUTSIDE =
  /^(?:[\w-]+=)?(?:~|\$\{?HOME\b|[A-Z]:[\\/]|\/(?:Users|home|root|mnt|Volumes|opt|var|etc|workspaces?|srv|data|private)\b)/;
const TIMELESS_GIT = /^(?:grep|ls-files|check-ignore|check-attr|--version)$/;

/** Why this command must not be run as a gate, or null if it may be. */
export function whyNotRun(command: string): string | null {
  const calls = parseShell(command);
  const interpreted = outsideQuotes(command);
  const quotedPlaceholder = calls?.some(
    (call) => !isSearch(call) && call.args.some((arg) => /^<[\w -]+>$|^\.\.\.$/.test(arg)),
  );
  if (PLACEHOLDER.test(interpreted) || quotedPlaceholder) return 'It has a placeholder to fill in.';
  if (!calls || /(?:[|\\]|&&)\s*$|<</.test(interpreted)) return 'It is not a complete command.';
  if (/(?<![&>])&(?![&>])/.test(interpreted) || /^tail -[fF]/.test(command)) return 'It leaves a process running.';
  if (leavesCheckout(calls)) return 'It reaches outside the checkout.';
  if (/\$\(git (?!ls-files|grep|rev-parse --show-toplevel)/.test(command)) return GIT_STATE;
  for (const [at, call] of calls.entries()) {
    const why = whyNotCall(call, at > 0 && calls.slice(0, at).some(isGenerator));
    if (why) return why;
  }
  return null;
}

const GIT_STATE =
  "It asks git about the author's commits or working tree, and a gate sees the work staged on its base.";

function whyNotCall(call: Call, followsGenerator: boolean): string | null {
  if (isSearch(call)) return whyNotSearch(call);
  if (call.program === 'git') {
    const words = call.args.join(' ');
    // After a generator, "git diff --exit-code" compares its output with the staged candidate, as its author meant.
    const isFreshness =
      followsGenerator && /^diff (?:--exit-code|--quiet)(?: --)?(?: (?!HEAD|main|master)[^\s.]\S*)*$/.test(words);
    if (/^push\b/.test(words)) return HAZARDS[2]?.[0] ?? null;
    return TIMELESS_GIT.test(call.args[0] ?? '') ||
      /^diff (?:HEAD|--cached|--staged) --check\b/.test(words) ||
      isFreshness
      ? null
      : GIT_STATE;
  }
  if ((isInspection(call) && call.program !== 'xargs') || /^(?:test|\[\[?|cd|diff|cmp)$/.test(call.program))
    return null;
  const line = [call.program, ...call.args].join(' ');
  return HAZARDS.find(([, pattern]) => pattern.test(line))?.[0] ?? null;
}

function whyNotSearch(search: Call): string | null {
  const { pattern, paths } = operandsOf(search);
  const isGrep = search.program.endsWith('grep');
  if (
    !pattern ||
    (isGrep &&
      paths.length === 0 &&
      search.after !== '|' &&
      !hasOption(search, 'r', '--recursive') &&
      !hasOption(search, 'R', ''))
  ) {
    return 'It does not say which files to search.';
  }
  // Tables need their pipes escaped, and so does plain grep. With the wrong one, the search silently finds nothing.
  const isExtended =
    search.program === 'rg' ||
    search.program === 'egrep' ||
    hasOption(search, 'E', '--extended-regexp') ||
    hasOption(search, 'P', '--perl-regexp');
  const isMisescaped = isExtended
    ? /\w\\\|\w/.test(pattern)
    : /\w\|\w/.test(pattern) && !hasOption(search, 'F', '--fixed-strings');
  return isMisescaped ? 'Its "|" would be searched for as a character, where alternatives seem to be meant.' : null;
}

function leavesCheckout(calls: Call[]): boolean {
  let depth = 0;
  for (const call of calls) {
    const words = [call.program, ...call.assignments, ...(isSearch(call) ? operandsOf(call).paths : call.args)];
    const climbs = (word: string) => (/^(?:\.\.(?:\/|$))+/.exec(word)?.[0].match(/\.\./g)?.length ?? 0) > depth;
    if (words.some((word) => OUTSIDE.test(word) || climbs(word))) return true;
    // Scratch files are fine to write, but one that an earlier step left is not there to read.
    const readsFiles = isInspection(call) || /^(?:test|\[|cd|rm|diff|cmp|bash|sh|node|python3?)$/.test(call.program);
    if (readsFiles && words.slice(1).some((word) => /^\/(?!dev\/null)(?:tmp\/|$)/.test(word))) return true;
    if (call.program !== 'cd') continue;
    if (/^[/$]/.test(call.args[0] ?? '/')) return true;
    for (const name of call.args[0]?.split('/') ?? [])
      depth += name === '..' ? -1 : Number(name !== '' && name !== '.');
  }
  return false;
}

function isGenerator(call: Call): boolean {
  return !isInspection(call) && call.program !== 'cd';
}
