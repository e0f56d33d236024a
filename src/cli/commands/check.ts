import { dirname, relative } from 'node:path';
import { countOf, oneLine, plain } from '../../base/text/plain.js';
import type { PlanCheck } from '../../client/index.js';
import { type Answer, type Call, EXIT } from '../command.js';
import { untilInterrupted } from '../interrupt.js';
import { indent, table } from '../render/format.js';
import { type Style, styleFor } from '../render/style.js';

export default async function check(call: Call<{ run?: boolean; pin?: boolean }>): Promise<Answer> {
  const { improve, args, options } = call;
  const answer = (checks: PlanCheck[]): Answer => (options.pin ? pinned(call, checks) : listed(checks));
  if (!options.run) return answer(await improve.check(args));
  return untilInterrupted(call, async (attempt) => answer(await improve.check(args, { run: true }, attempt)));
}

/** stdout has only what is to be pasted, with the plan's name above each block if there are several. */
function pinned({ say }: Call<unknown>, checks: PlanCheck[]): Answer {
  const answer = listed(checks);
  if (answer.code || !checks.length) return answer;
  say('Paste this into the plan. Its gates are then exactly these, and its other criteria go to the advisor pass.');
  const blocks = checks.map(({ path, pinned: block }) => (checks.length > 1 ? `${oneLine(path)}\n\n${block}` : block));
  return { ...answer, text: () => blocks.join('\n\n') };
}

function listed(checks: PlanCheck[]): Answer {
  const count = (severity: string): number =>
    checks.flatMap(({ problems }) => problems).filter((problem) => problem.severity === severity).length;
  const style = styleFor(process.stdout);
  const summary = checks.length
    ? `${countOf(checks.length, 'plan')}, ${countOf(count('error'), 'error')}, ${countOf(count('warning'), 'warning')}.`
    : 'There is no plan. For an example, run: improve init';
  return {
    json: checks,
    text: () => [...checks.map((plan) => render(plan, style)), summary].join('\n\n'),
    code: count('error') ? EXIT.refused : EXIT.ok,
  };
}

function render(plan: PlanCheck, style: Style): string {
  const { dim, bold, red, yellow } = style;
  // Whole and unsquashed: a line break in a command begins another command.
  const line = (text: string): string => plain(text).replace(/\r?\n/g, ' ⏎ ');
  const joined = (words: string[], separator = ', '): string[] => (words.length ? [line(words.join(separator))] : []);
  const { launcher, probes } = plan.environment;
  const facts: Record<string, string[]> = {
    documents: joined(plan.documents.map((path) => relative(dirname(plan.path), path))),
    lane: plan.lane === 'standard' ? [] : [line(plan.lane)],
    needs: joined(plan.dependsOn),
    after: joined(plan.runsAfter),
    launcher: launcher.join() === 'env' ? [] : joined(launcher, ' '),
    setup: plan.setup.map(line),
    probe: probes.flatMap(({ argv }) => joined(argv, ' ')),
    'may edit': joined(plan.scope.in),
    'must not': joined(plan.scope.out),
    gate: plan.gates.map(({ command, cwd, expects, onBase }) => {
      const notes = [cwd && `in ${cwd}`, onBase && `${onBase} on the base`].filter(Boolean).join(', ');
      return `${line(command)}  ${dim(line(`→ ${expects}${notes && ` (${notes})`}`))}`;
    }),
    deferred: plan.deferrals.map(({ text, why }) => `${oneLine(text, 160)}  ${dim(`(${why})`)}`),
    covered: plan.covered.map(({ text, by }) => `${oneLine(text, 160)}  ${dim(`(by ${oneLine(by)})`)}`),
    part: plan.parts.map(
      ({ title, gates, isDone }, at) =>
        `${at + 1}. ${oneLine(title, 100)}  ${dim(`(${isDone ? 'done' : countOf(gates.length, 'gate')})`)}`,
    ),
  };
  const rows = Object.entries(facts).flatMap(([name, values]) => values.map((value) => [dim(name), value]));
  const problems = plan.problems.map(
    ({ severity, line: at, message }) =>
      `${(severity === 'error' ? red : yellow)(`${severity}${at ? `, line ${at}` : ''}:`)} ${plain(message)}`,
  );
  return [
    `${bold(line(plan.path))}  ${oneLine(plan.title)}`,
    ...[...table(rows), ...problems].map((text) => indent(text)),
  ].join('\n');
}
