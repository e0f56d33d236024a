import { anyOf } from '../any-of.js';
import { actionOf } from './commands.js';
import type { Call } from './shell.js';

interface Effect {
  why: string;
  pattern: RegExp;
  unless?: RegExp;
  /** Whether only the words of the action count, and not the paths that a checker is given. */
  isAnAction?: boolean;
}

export const PUBLISHES = 'It publishes, deploys or changes something outside the checkout.';
export const STARTS_A_SERVER = 'It starts a server, which never ends.';
export const NEEDS_A_SERVICE = 'It needs a service, a device or an account.';

const EFFECTS: Effect[] = [
  {
    why: 'It starts a watcher, which never ends.',
    pattern: anyOf(
      / --(?:watch(?:All)?(?:=true)?|ui)(?: |$)/,
      /[ :]watch(?: |$)/,
      /\b(?:tsc|vitest|jest|mocha)\b.* -w\b/,
    ),
  },
  {
    why: STARTS_A_SERVER,
    isAnAction: true,
    pattern: anyOf(
      // A script with such a name, or a framework's subcommand.
      /^\S+(?: run| exec| task| x)?(?: [\w@/-]+)? (?:[\w-]+:)?(?:dev|start|serve|server|preview|storybook)(?::\S+)?(?: |$)/,
      /\b(?:nodemon|uvicorn|gunicorn|runserver|http[.-]server|bootRun|spring-boot:run|phx\.server)\b/,
      /\b(?:flask|streamlit|flutter) run\b|\brails s\b|(?:^|npx )vite$/,
    ),
    unless: /[ :](?:test|build|lint|typecheck|check)(?:[ :]|$)| --help\b/,
  },
  {
    why: 'It is a browser or end-to-end suite, which needs more than a checkout.',
    pattern: anyOf(
      /\b(?:playwright|cypress|puppeteer|selenium|wdio|detox|lighthouse|lhci|chromatic)(?![\w./-])/,
      /\btest:(?:browser|visual|system|ct|ui)\b|\bconnected\w*Test\b/,
      /[ :/-]e2e(?:\.sh)?(?:[ :/-]|$)/,
    ),
    unless: /\b(?:tsc|eslint|biome|prettier|ruff|vet)\b| --(?:list|ignore|exclude)\b/,
  },
  {
    why: PUBLISHES,
    isAnAction: true,
    pattern: anyOf(
      /[ :/](?:publish\w*|deploy|release|upload|push|migrate|seed)(?:\.sh|[:-]\S+)?(?: |$)/,
      /^(?:terraform|tofu|pulumi|helm|cdk) (?:apply|destroy|up|plan|install|upgrade)\b/,
      /^(?:sudo|apt|apt-get|brew|kill|pkill|killall|systemctl)\b|\bsemantic-release\b/,
      /\b(?:install|add|i) (?:-g|--global)\b|\bdb[: ](?:reset|drop)\b/,
    ),
    unless: / --dry-run\b/,
  },
  {
    why: NEEDS_A_SERVICE,
    pattern: anyOf(
      /^(?:curl|wget|ssh|scp|nc|psql|mysql|redis-cli|adb|open|xdg-open)(?: |$)/,
      /^(?:gh|aws|gcloud|az|kubectl|docker|docker-compose|podman|vercel|netlify|fly|flyctl|heroku)(?: |$)/,
    ),
  },
  { why: NEEDS_A_SERVICE, isAnAction: true, pattern: /[ :/_-]live(?:[ :_.-]|$)/ },
  {
    why: 'It rewrites files, so later gates would not see the candidate.',
    pattern: anyOf(
      /^\S+(?: run| exec)?(?: ruff)? (?:fmt|format|black|isort)(?: |$)|^(?:black|isort) /,
      / --(?:write|fix|update-snapshots?|updateSnapshot)(?: |$)|[ :]\w+:(?:fix|write)(?: |$)/,
      /^gofmt .*-w\b|\b(?:vitest|jest)\b.* -u\b/,
    ),
    unless: / --?(?:check|diff|dry-run|verify|lint|test|set-exit)/,
  },
];

/** Options whose value is a package or a profile, which may well be called "server" or "release". */
const NAMING_OPTION =
  /^(?:--(?:filter|workspace|prefix|cwd|dir|package|project|profile|configuration|group|extra)|-[CFpc])$/;

/** What the call would do besides checking, if that keeps it from being a gate. */
export function unwantedEffectOf(call: Call): string | null {
  const { program, args } = call;
  const words = args.filter((arg, at) => !NAMING_OPTION.test(arg) && !NAMING_OPTION.test(args[at - 1] ?? ''));
  const [line, action] = [[program, ...words].join(' '), actionOf({ ...call, args: words }).join(' ')];
  const applies = ({ pattern, unless, isAnAction }: Effect): boolean =>
    pattern.test(isAnAction ? action : line) && !unless?.test(line);
  return EFFECTS.find(applies)?.why ?? null;
}
