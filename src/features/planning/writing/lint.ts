import { code } from '../../../base/text/markdown.js';
import { sameId } from '../../../plan/ids.js';
import { readPlan } from '../../../plan/read.js';
import type { Plan } from '../../../plan/types.js';
import { repositoryPath } from '../evidence.js';
import type { Draft } from './draft.js';
import { checkLine, type Frame, renderPlan } from './render.js';

/** A person must be able to read all of what they approve. */
const MAX_LAUNCHER_CHARACTERS = 300;

type Fault = string | false | null | undefined;

/** Renders the draft and reads it back as a run would. Whatever would then differ from the draft is a fault. */
export function readBackFaults(draft: Draft, frame: Frame): string[] {
  const text = renderPlan(draft, frame);
  const { plan } = readPlan(Buffer.from(text), `${frame.id ?? 'draft'}-plan.md`);
  const errors = plan.problems.filter(({ severity }) => severity === 'error');
  if (errors.length) return errors.map(({ message }) => message);

  const paths = draft.inScope.map(({ path }) => path);
  const sameDependencies =
    plan.dependsOn.length === frame.dependsOn.length &&
    plan.dependsOn.every((id) => frame.dependsOn.some((other) => sameId(id, other)));
  return present([
    ...checkFaults(draft, plan, text.split('\n')),
    ...paths.map((path) => !plan.scope.in.includes(path) && `${code(path)} is not read as a path of the scope.`),
    ...plan.scope.in.map((path) => !paths.includes(path) && `Some prose adds ${code(path)} to the scope. Reword it.`),
    ...draft.setup.map((command) => !plan.setup.includes(command) && `${code(command)} is not accepted as setup.`),
    (plan.lane !== draft.lane || !sameDependencies || !frame.base.startsWith(plan.plannedAt ?? '?')) &&
      'Some prose is read as a status field, such as the lane or the dependencies. Reword it.',
  ]);
}

/** What a plan must have in order to be followed by someone with no context. */
export function contractFaults(draft: Draft, needsSetup: string | null): string[] {
  const changesCode = draft.inScope.some(({ action }) => action !== 'create');
  return present([
    ...(['title', 'why', 'laneReason'] as const).map((field) => !draft[field].trim() && `\`${field}\` is empty.`),
    ...(['inScope', 'steps', 'checks', 'stopConditions'] as const).map(
      (field) => !draft[field].length && `\`${field}\` needs at least one entry.`,
    ),
    changesCode && !draft.excerpts.length && 'The plan changes files, and quotes none of them.',
    ...draft.steps.map(({ verify }, index) => !verify.trim() && `Step ${index + 1} does not say how to verify it.`),
    draft.checks.some(({ command }) => command.includes('[redacted]')) &&
      'A check names a secret. Search for the code around it instead.',
    needsSetup &&
      !draft.setup.length &&
      `A fresh checkout lacks the packages of ${needsSetup}, and \`setup\` is empty.`,
    JSON.stringify(draft.launcher).length > MAX_LAUNCHER_CHARACTERS &&
      `The launcher is over ${MAX_LAUNCHER_CHARACTERS} characters.`,
  ]);
}

/** `files` is null if other plans will have changed them by the time that this one runs. */
export function scopeFaults({ inScope }: Draft, files: string[] | null): string[] {
  return present(
    inScope.map(({ path, action }) => {
      if (repositoryPath(path) !== path) return `${code(path)} is not a plain path from the repository's root.`;
      if (!files || /[*{]/.test(path)) return null;
      const folder = path.replace(/\/?$/, '/');
      if (action === 'create') return files.includes(path) && `${code(path)} is to be created, but exists.`;
      return !files.some((file) => file === path || file.startsWith(folder)) && `${code(path)} does not exist.`;
    }),
  );
}

/** A review may not weaken a plan in silence: what the original promised stays, or its going is explained. */
export function anchorFaults(draft: Draft, { gates, scope }: Plan): string[] {
  const explained = draft.departures.map(({ anchor }) => anchor);
  const lost = (kind: string, before: string[], after: string[]): string[] =>
    before
      .filter((anchor) => !after.includes(anchor) && !explained.includes(anchor))
      .map((anchor) => `The original's ${kind} ${code(anchor)} is gone. Keep it, or explain it in \`departures\`.`);
  const pathOf = ({ path }: { path: string }): string => path;
  const commandOf = ({ command }: { command: string }): string => command;
  return [
    ...lost('check', gates.map(commandOf), draft.checks.map(commandOf)),
    ...lost('in-scope path', scope.in, draft.inScope.map(pathOf)),
    ...lost('out-of-scope path', scope.out, draft.outOfScope.map(pathOf)),
  ];
}

function checkFaults({ checks }: Draft, { gates, deferred }: Plan, lines: string[]): Fault[] {
  const isAt = (line: number | null, text: string): boolean => lines[Number(line) - 1] === text;
  const unmet = checks.map((check) => {
    const gate = gates.find(({ line }) => isAt(line, checkLine(check)));
    const why = deferred.find(({ line }) => isAt(line, checkLine(check)))?.why;
    const isAsMeant = gate && !why && (gate.expect.kind === 'succeeds') === (check.expect === 'EXIT_ZERO');
    const cause = why ?? 'Improve cannot judge that expectation of that command.';
    return !isAsMeant && `The check ${code(check.command)} would not become a gate. ${cause}`;
  });
  const unmeant = gates
    .filter(({ line }) => !checks.some((check) => isAt(line, checkLine(check))))
    .map(({ command }) => `${code(command)} would be run, but is not among \`checks\`. Move it there, or reword it.`);
  return [...unmet, ...unmeant];
}

function present(faults: Fault[]): string[] {
  return faults.filter((fault): fault is string => !!fault);
}
