import type { Gate } from '../../types.js';
import { isSearch, operandsOf } from '../commands.js';
import { onlyLooks } from '../gate.js';
import { type Call, parseShell } from '../shell.js';
import type { Claim } from './criterion.js';
import { CONDITIONAL } from './reasons.js';
import type { CommandsTable } from './table.js';

/** What the rest of a plan says about one of its commands. */
export interface RestOfPlan {
  table: CommandsTable;
  /** The gates that run before it. */
  gates: Gate[];
  planPath: string;
}

const BUILD_OUTPUT =
  /^(?:\.\/)?(?:(?:[\w-]+\/){0,2}(?:dist|\.next|\.output|_site)(?:\/|$)|(?:build|out|target|coverage)\/)/;

/** The command as it must be typed at the root of a checkout that has the candidate staged. */
export function asRunAtTheRoot(command: string, { table: { listed, folder } }: RestOfPlan): string {
  // Without HEAD, git would compare the files with the index, and they are the same.
  const staged = command.replace(/\bgit diff --check\b(?= *(?:$|&&|-- ))/g, 'git diff HEAD --check');
  if (/^\(?cd /.test(command) || onlyLooks(command)) return staged;
  if (folder && !command.includes(folder)) return `cd ${folder} && ${staged}`;
  return longerForms(command, listed)[0] ?? staged;
}

/** Why the claim is no gate in this plan, though it could be in another; or null. */
export function whyNotHere({ command, expect }: Claim, { table, gates, planPath }: RestOfPlan): string | null {
  const rows = table.listed.filter((row) => row.command === command);
  if (rows.length > 0 && rows.every(({ isSetApart }) => isSetApart)) return CONDITIONAL;
  if (longerForms(command, table.listed).length > 1) return 'The commands table runs it in several folders.';
  const calls = parseShell(command) ?? [];
  if (lacksBuildTree(command, [...table.setup, ...gates.map((gate) => gate.command)])) {
    return 'It needs a CMake build folder that it does not name, or that no earlier gate makes.';
  }
  if (!onlyLooks(command) || calls[0]?.program === 'cd') return null;
  if (table.folder && !command.includes(table.folder) && calls[0]?.program !== 'git') {
    return `It is unclear whether its paths start at the root or in ${table.folder}.`;
  }
  const hasCeiling = expect.kind === 'nothing' || expect.kind === 'fails' || ('max' in expect && expect.max !== null);
  if ((hasCeiling || calls[0]?.negated) && findsThePlan(calls, planPath))
    return 'Its search would also find the plan that asks for it.';
  const paths = calls.flatMap((call) => (isSearch(call) ? operandsOf(call).paths : call.args));
  const lacksBuild =
    paths.some(
      (path) =>
        BUILD_OUTPUT.test(path) || table.listed.some((row) => row.command.includes(`rm -rf ${path.split('/')[0]} `)),
    ) && gates.every((gate) => onlyLooks(gate.command));
  return lacksBuild ? 'It reads the output of a build that no earlier gate runs.' : null;
}

/** Outside its build folder, `ctest` finds no tests and exits 0. */
function lacksBuildTree(command: string, earlier: string[]): boolean {
  const runsTests = /(?:^|&& )ctest\b/.test(command);
  if (runsTests && !/\bcd |--test-dir|--preset/.test(command)) return true;
  const isConfigured = [...earlier, command].some((line) => /\bcmake (?!--build|--install|-E)/.test(line));
  return !isConfigured && (runsTests || /\bcmake --build\b/.test(command));
}

/** Criteria often shorten the table's `cd web && npm test` to `npm test`. */
function longerForms(command: string, listed: CommandsTable['listed']): string[] {
  const commands = new Set(listed.map((row) => row.command));
  if (commands.has(command)) return [];
  return [...commands].filter((longer) => /^\(?cd \S+ && (.*?)\)?$/.exec(longer)?.[1] === command);
}

function findsThePlan(calls: Call[], planPath: string): boolean {
  const [search] = calls;
  if (!search || !isSearch(search)) return false;
  const leavesOutPlans = calls.some(({ args }) => args.some((arg) => /plans\b|(?:!|--exclude=)\*\.md/.test(arg)));
  const picksFileTypes = search.args.some((arg) => /^(?:-t\w*|--type.*|(?:--\w+=)?[*/]+\.(?!.*md).*)$/.test(arg));
  const { paths } = operandsOf(search);
  const holdsPlan = (path: string) => /^\.\/?$/.test(path) || planPath.startsWith(path.replace(/\/?$/, '/'));
  return !leavesOutPlans && !picksFileTypes && (paths.length === 0 || paths.some(holdsPlan));
}
