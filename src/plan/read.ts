import { messageOf } from '../base/errors.js';
import { findSecrets } from '../base/secrets.js';
import { decodeText } from '../base/text/decode.js';
import { readDependencies } from './dependencies.js';
import { defaultEnvironment, readEnvironment } from './environment.js';
import { readFields } from './fields.js';
import { readGates } from './gates/prose/read.js';
import { planIdOf, sameId } from './ids.js';
import { type Document, readDocument } from './markdown/document.js';
import { exceededLimit, exceededNesting } from './markdown/limits.js';
import { plainText } from './markdown/prose.js';
import { readCitedPaths, readNamedPaths } from './mentions.js';
import { formatOf, plannedAtOf, stepsOf, stopConditionsOf, titleOf } from './outline.js';
import { priorityOf } from './priority.js';
import { readScopeEntries } from './scope-entries.js';
import { readScope } from './scope-read.js';
import type { Plan, Problem } from './types.js';

export const MAX_PLAN_BYTES = 1024 * 1024;

/** What a plan file means. Never throws: whatever makes the file unusable is among the plan's `problems`. */
export function readPlan(bytes: Uint8Array, path: string): { plan: Plan; text: string } {
  let text = '';
  const refuse = (problem: Problem) => ({ plan: { ...blankPlan(path), problems: [problem] }, text });
  if (bytes.length > MAX_PLAN_BYTES) {
    return refuse(error(`${path} is over 1 MiB, the limit for a plan. Split it, or move its data to other files.`));
  }
  try {
    text = decodeText(bytes, path);
    const tooLarge = exceededLimit(text);
    if (tooLarge) return refuse(tooLarge);
    const document = readDocument(text);
    if (document.blocks.length === 0) return refuse(error(`${path} is empty. Write the task in it.`));
    const tooDeep = exceededNesting(document.blocks);
    return tooDeep ? refuse(tooDeep) : { plan: understand(document, path), text };
  } catch (cause) {
    return refuse(error(messageOf(cause)));
  }
}

function understand(document: Document, path: string): Plan {
  const { id } = blankPlan(path);
  const fields = readFields(document);
  const field = (name: RegExp) => fields.find((candidate) => name.test(candidate.name));
  const needs = field(/^(?:depends on|blocked by|depende de|依赖)$/) ?? field(/^dependencies$/);
  const { dependsOn, runsAfter } = readDependencies(needs?.value ?? '');
  const entries = readScopeEntries(document);
  const namedPaths = readNamedPaths(document, entries);
  const { environment, problems } = readEnvironment(document, fields);
  const plan: Plan = {
    id,
    title: titleOf(document) || id,
    format: formatOf(document, planIdOf(path) !== null),
    priority: priorityOf(field(/^(?:priori|优先级)/)?.value ?? ''),
    lane: /^[\w-]+/.exec(plainText(field(/^lane$/)?.value ?? '').toLowerCase())?.[0] ?? null,
    plannedAt: plannedAtOf(document, field(/^planned at$/)),
    dependsOn,
    runsAfter: runsAfter.filter((other) => !sameId(other, id)),
    statesDependencies: needs !== undefined,
    scope: readScope(entries, document, namedPaths),
    steps: stepsOf(document),
    ...readGates(document, path),
    stopConditions: stopConditionsOf(document),
    environment,
    citedPaths: readCitedPaths(document, entries, namedPaths),
    namedPaths,
    problems,
  };
  return { ...plan, problems: [...problems, ...warningsAbout(plan, document.text)] };
}

function warningsAbout({ format, gates, scope }: Plan, text: string): Problem[] {
  const warnings: Problem[] = [];
  const warn = (message: string, line: number | null = null) => warnings.push({ severity: 'warning', line, message });
  if (format === 'task' && gates.length === 0 && scope.in.length === 0) {
    warn('This is a plain task, not a plan: only the reviewers will judge the work.');
  }
  if (gates.length === 0) {
    warn('No done criterion can be run as a gate. Under "## Done criteria", add one such as "`npm test` exits 0".');
  }
  if (scope.in.length === 0) {
    warn('The scope lists no path, so the advisor pass judges which files may change. List them under "**In scope**".');
  }
  for (const { type, line } of findSecrets(text).slice(0, 100)) {
    warn(`This line seems to hold a secret (${type}), and agents are sent the plan. Remove it and rotate it.`, line);
  }
  return warnings;
}

function blankPlan(path: string): Plan {
  const number = planIdOf(path);
  const id = number ?? path.slice(path.lastIndexOf('/') + 1).replace(/\.(?:md|markdown)$/i, '');
  return {
    id,
    title: id,
    format: number === null ? 'task' : 'numbered',
    priority: null,
    lane: null,
    plannedAt: null,
    dependsOn: [],
    runsAfter: [],
    statesDependencies: false,
    scope: { in: [], out: [], implied: [], partlyProse: false },
    setup: [],
    steps: [],
    gates: [],
    deferred: [],
    stopConditions: [],
    environment: defaultEnvironment(),
    citedPaths: [],
    namedPaths: [],
    problems: [],
  };
}

function error(message: string): Problem {
  return { severity: 'error', line: null, message };
}
