import { messageOf } from '../base/errors.js';
import { findSecrets } from '../base/secrets.js';
import { decodeText } from '../base/text/decode.js';
import { readDependencies } from './dependencies.js';
import { defaultEnvironment, readEnvironment } from './environment.js';
import { readFields } from './fields.js';
import { asToolsPlan } from './formats/index.js';
import { nameOfPlan } from './formats/names.js';
import { withStraightQuotes } from './gates/curly-quotes.js';
import { readCriteria } from './gates/prose/read.js';
import { planIdOf, sameId } from './ids.js';
import type { Block } from './markdown/blocks.js';
import { type Document, readDocument } from './markdown/document.js';
import { exceededLimit, exceededNesting } from './markdown/limits.js';
import { plainText } from './markdown/prose.js';
import { readCitedPaths, readNamedPaths } from './mentions.js';
import { openFenceProblem } from './open-fence.js';
import { formatOf, plannedAtOf, stepsOf, stopConditionsOf, titleOf } from './outline.js';
import { priorityOf } from './priority.js';
import { readScopeEntries } from './scope-entries.js';
import { readScope } from './scope-read.js';
import { blocksOf } from './sections.js';
import type { Plan, PlanDocument, Problem } from './types.js';

export const MAX_PLAN_BYTES = 1024 * 1024;
const NO_GATE =
  'No done criterion can be run as a gate. Under "## Done criteria", add one such as "`npm test` exits 0".';
const NO_GATE_IN_TASKS =
  'No task can be run as a gate. Add one such as "Run `npm test`", or set "gates" in improve.json.';
const TOLD_DEPENDENCY = /(?:^|\. )[*_]*(?:this (?:plan )?)?depends on[*_]* (.{1,500})/im;

/** What a plan file means. Never throws: whatever makes the file unusable is among the plan's `problems`. */
export function readPlan(
  bytes: Uint8Array,
  path: string,
  documents: PlanDocument[] = [],
): { plan: Plan; text: string } {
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
    const problem = exceededNesting(document.blocks) ?? openFenceProblem(document) ?? onlyHeadings(document);
    if (problem) return refuse(problem);
    const plan = asToolsPlan(document, path, understand(document, path), documents);
    return { plan: { ...plan, problems: [...plan.problems, ...warningsAbout(plan, text, documents)] }, text };
  } catch (cause) {
    return refuse(error(messageOf(cause)));
  }
}

/** Where gates are configured, a plan needs none of its own, and is not warned of that. */
export function problemsOf({ problems }: Plan, configuredGates: unknown[]): Problem[] {
  return problems.filter(({ message }) => !configuredGates.length || ![NO_GATE, NO_GATE_IN_TASKS].includes(message));
}

/** A title alone may be a whole task. More headings with nothing under them are a template that was not filled in. */
function onlyHeadings({ blocks }: Document): Problem | null {
  const isBlank = (block: Block): boolean =>
    block.kind === 'heading' || (block.kind === 'paragraph' && !/[\p{L}\p{N}]/u.test(block.source));
  const empty = blocks.filter(({ kind }) => kind === 'heading')[1];
  if (!empty || !blocks.every(isBlank)) return null;
  return { ...error('This plan has only headings. Write the task under them.'), line: empty.line };
}

function understand(document: Document, path: string): Plan {
  const { id } = blankPlan(path);
  const fields = readFields(document);
  const field = (name: RegExp) => fields.find((candidate) => name.test(candidate.name));
  const needs =
    (field(/^(?:depends on|blocked by|depende de|依赖)$/) ?? field(/^dependencies$/))?.value ??
    toldDependencies(document);
  const { dependsOn, runsAfter } = readDependencies(needs ?? '');
  const entries = readScopeEntries(document);
  const namedPaths = readNamedPaths(document, entries);
  const { environment, problems } = readEnvironment(document, fields);
  const criteria = withStraightQuotes(readCriteria(document, path));
  return {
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
    ...criteria,
    stopConditions: stopConditionsOf(document),
    environment,
    citedPaths: readCitedPaths(document, entries, namedPaths),
    namedPaths,
    problems: [...problems, ...criteria.problems],
  };
}

/** Without a field: a sentence such as "Depends on 001.", or a section of that name, if it names a plan. */
function toldDependencies(document: Document): string | undefined {
  const sources = (blocks: Block[]): string[] =>
    blocks.flatMap((block) => (block.kind === 'paragraph' ? block.source : []));
  const sentences = sources(document.blocks).flatMap((source) => TOLD_DEPENDENCY.exec(source)?.[1] ?? []);
  const section = sources(blocksOf(document, 'dependencies')).join('; ');
  // Other things than plans are depended on, so here a plan must be spelled as one.
  return [...sentences.slice(0, 50), section].find(
    (text) => /^\W*(?:plans?\W|0\d|\d{3}\b)/i.test(text) && readDependencies(text).dependsOn.length > 0,
  );
}

function warningsAbout({ format, gates, scope, tasks }: Plan, text: string, documents: PlanDocument[]): Problem[] {
  const warnings: Problem[] = [];
  const warn = (message: string, line: number | null = null) => warnings.push({ severity: 'warning', line, message });
  if (format === 'task' && gates.length === 0 && scope.in.length === 0) {
    warn('This is a plain task, not a plan: only the reviewers will judge the work.');
  }
  if (gates.length === 0) warn(tasks ? NO_GATE_IN_TASKS : NO_GATE);
  if (scope.in.length === 0 && !tasks) {
    warn('The scope lists no path, so the advisor pass judges which files may change. List them under "**In scope**".');
  }
  for (const { type, line } of findSecrets(text).slice(0, 100)) {
    warn(`This line seems to hold a secret (${type}), and agents are sent the plan. Remove it and rotate it.`, line);
  }
  for (const document of documents) {
    for (const { type, line } of findSecrets(document.text).slice(0, 10)) {
      warn(
        `${document.path}:${line} seems to hold a secret (${type}), and agents are sent it. Remove it and rotate it.`,
      );
    }
  }
  return warnings;
}

function blankPlan(path: string): Plan {
  const number = planIdOf(path);
  const id = number ?? nameOfPlan(path);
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
    covered: [],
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
