import { code } from '../../../base/text/markdown.js';
import { plainWords, squeeze } from '../../../base/text/plain.js';
import { commandLineOf, gateKey } from '../../../plan/gates/gate.js';
import { whyUnfit } from '../../../plan/gates/unfit.js';
import { sameId } from '../../../plan/ids.js';
import { readPlan } from '../../../plan/read.js';
import type { Gate, Plan } from '../../../plan/types.js';
import { repositoryPath } from '../evidence.js';
import type { Draft } from './draft.js';
import { anchorsOf, type Frame, renderPlan } from './render.js';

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
    ...plan.gates.map((gate) => checkFault(gate, frame)),
    ...paths.map((path) => !plan.scope.in.includes(path) && `${code(path)} is not read as a path of the scope.`),
    ...plan.scope.in.map(
      (path) =>
        !paths.includes(path) &&
        `A section of the original puts ${code(path)} in scope. List the path in \`inScope\`, or that section in \`departures\`.`,
    ),
    ...draft.setup.map((command) => !plan.setup.includes(command) && `${code(command)} is not accepted as setup.`),
    (plan.lane !== draft.lane || !sameDependencies || !frame.base.startsWith(plan.plannedAt ?? '?')) &&
      'Some text is read as a status field, such as the lane or the dependencies. Reword it.',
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
  const explained = anchorsOf(draft).map(plainWords);
  const bare = (anchor: string): string => squeeze(anchor).replace(/^\.\/|\/$/g, '');
  const lost = (kind: string, before: string[], after: string[]): string[] =>
    before
      .filter((anchor) => !after.map(bare).includes(bare(anchor)) && !explained.includes(plainWords(anchor)))
      .map((anchor) => `The original's ${kind} ${code(anchor)} is gone. Keep it, or explain it in \`departures\`.`);
  const pathOf = ({ path }: { path: string }): string => path;
  const commandOf = ({ command }: { command: string }): string => command;
  return [
    ...lost('check', gates.map(commandLineOf), draft.checks.map(commandOf)),
    ...lost('in-scope path', scope.in, draft.inScope.map(pathOf)),
    ...lost('out-of-scope path', scope.out, draft.outOfScope.map(pathOf)),
  ];
}

/** A person's block is taken as written. A model's is not, apart from the gates that it keeps of a person's. */
function checkFault(gate: Gate, { kept = [] }: Frame): Fault {
  const isKept = kept.some((original) => gateKey(original) === gateKey(gate));
  const why = !isKept && whyUnfit(gate);
  return why && `The check ${code(gate.command)} cannot be a gate. ${why}`;
}

function present(faults: Fault[]): string[] {
  return faults.filter((fault): fault is string => !!fault);
}
