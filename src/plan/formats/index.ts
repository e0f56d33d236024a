// Other tools' plans. Each format's reader says where the parts are, and this gives the same `Plan` for all.

import { posix } from 'node:path';
import { MAX_GATES } from '../gates/declared.js';
import { gateKey } from '../gates/gate.js';
import type { Block, Paragraph } from '../markdown/blocks.js';
import type { Document } from '../markdown/document.js';
import { readProse, spell } from '../markdown/prose.js';
import type { Lines, Part, Plan, PlanDocument, Task, ToolFormat } from '../types.js';
import { type Check, checksOfTask, isGate } from './checks.js';
import { isWithin, type Span, spansOf } from './format.js';
import { readGsd } from './gsd.js';
import { kiroParts } from './kiro.js';
import { gsdNumberOf, isTaskList } from './names.js';
import { openSpecParts } from './openspec.js';
import { specKitParts } from './spec-kit.js';
import { checksOfSteps, filesListedIn, superpowersParts } from './superpowers.js';

export const MAX_PARTS = 100;

/** Each tool is known by a document that it always writes. */
const FOLDER_FORMATS: { format: ToolFormat; document: string; partsOf: (document: Document) => Span[] }[] = [
  { format: 'openspec', document: 'proposal.md', partsOf: openSpecParts },
  { format: 'spec-kit', document: 'spec.md', partsOf: specKitParts },
  { format: 'kiro', document: 'requirements.md', partsOf: kiroParts },
];

/** `plan` is the document read as prose. It is returned as it is unless another tool wrote it. */
export function asToolsPlan(document: Document, path: string, plan: Plan, documents: PlanDocument[]): Plan {
  if (gsdNumberOf(path)) return readGsd(document, path, plan);
  if (isTaskList(path)) return readFolder(document, path, plan, documents);
  const spans = plan.format === 'task' ? superpowersParts(document) : [];
  return spans.length ? readSuperpowers(document, plan, spans) : plan;
}

function readFolder(document: Document, path: string, plan: Plan, documents: PlanDocument[]): Plan {
  const folder = posix.dirname(path);
  const names = documents.map((one) => posix.relative(folder, one.path).toLowerCase());
  const own = FOLDER_FORMATS.find((one) => names.includes(one.document));
  const tasks = tasksIn(document.blocks);
  // People mix the layouts, and a group with nothing to do is a note.
  const layouts = [...(own ? [own] : []), ...FOLDER_FORMATS].map(({ partsOf }) => partsOf);
  const spans = [...layouts, superpowersParts, plainGroups]
    .map((partsOf) => partsOf(document).slice(0, MAX_PARTS + 1))
    .map((found) => found.filter((span) => tasks.some(({ line }) => isWithin(span, line))))
    .find((found) => found.length > 0);
  const checks = document.blocks.flatMap((block) => (isItem(block) ? checksOfTask(block) : []));
  const message = `${path} lists no task. Write each as "- [ ] What to do".`;
  const withoutProse: Plan = {
    ...plan,
    format: own?.format ?? 'task-list',
    title: plan.id
      .replace(/^\d+-(?=\D)/, '')
      .replace(/[-_]+/g, ' ')
      .replace(/^./, (first) => first.toUpperCase()),
    priority: null,
    lane: null,
    dependsOn: [],
    runsAfter: [],
    scope: { in: [], out: [], implied: [], partlyProse: false },
    setup: [],
    gates: plan.gates.filter(({ declared }) => declared),
    deferred: [],
    covered: [],
    citedPaths: [],
    problems: tasks.length || spans ? plan.problems : [{ severity: 'error', line: null, message }],
  };
  return withParts(withoutProse, document, spans ?? [], checks);
}

function readSuperpowers(document: Document, plan: Plan, spans: Span[]): Plan {
  const blocks = document.blocks.filter(({ line }) => spans.slice(0, MAX_PARTS).some((span) => isWithin(span, line)));
  const checks = [...checksOfSteps(blocks), ...blocks.flatMap((block) => (isBox(block) ? checksOfTask(block) : []))];
  const listed = filesListedIn(blocks);
  const scope = listed.length ? { ...plan.scope, in: [...new Set([...plan.scope.in, ...listed])] } : plan.scope;
  const title = plan.title.replace(/\W* Implementation Plan$/i, '');
  return withParts({ ...plan, format: 'superpowers', title, scope, citedPaths: [] }, document, spans, checks);
}

/** What lies outside every part belongs to the last, so that running the parts leaves nothing out. */
function withParts(plan: Plan, { blocks }: Document, spans: Span[], found: Check[]): Plan {
  const declared = plan.gates.some((gate) => gate.declared);
  const checks = [...(declared ? [] : found), ...plan.gates, ...plan.deferred];
  const boxes = blocks.filter(isBox);
  const kept = spans.length > MAX_PARTS ? [] : spans;
  const isStray = (line: number): boolean => !kept.some((span) => isWithin(span, line));
  const strays = boxes
    .filter(({ line }) => isStray(line))
    .map(({ line, source }): Lines => ({ first: line, end: line + source.split('\n').length }));

  const parts = kept.map(({ title, ...own }, at): Part => {
    const isLast = at === kept.length - 1;
    const isOwn = ({ line }: { line: number | null }): boolean =>
      isWithin(own, line ?? 0) || (isLast && isStray(line ?? 0));
    return {
      title: title.slice(0, 200),
      lines: [own, ...(isLast ? strays : [])],
      tasks: boxes.filter(isOwn).map(taskOf),
      ...sorted(checks.filter(isOwn)),
    };
  });
  const message = `It has over ${MAX_PARTS} parts, so it can only run whole. To run it in parts, group its tasks.`;
  return {
    ...plan,
    ...sorted(checks),
    tasks: boxes.map(taskOf),
    parts,
    // The prose reader's warnings are about sections that these formats do not have.
    problems: [
      ...plan.problems.filter(({ severity }) => severity === 'error'),
      ...(kept === spans ? [] : [{ severity: 'warning' as const, line: null, message }]),
    ],
  };
}

function sorted(checks: Check[]): Pick<Plan, 'gates' | 'deferred'> {
  const first = new Map(
    checks
      .filter(isGate)
      .reverse()
      .map((gate) => [gateKey(gate), gate]),
  );
  const gates = checks.filter(isGate).filter((gate) => first.get(gateKey(gate)) === gate);
  const why = `A plan has at most ${MAX_GATES} gates.`;
  const tooMany = gates
    .slice(MAX_GATES)
    .map(({ command, line }) => ({ text: `\`${command}\` passes`, why, line: line ?? 0 }));
  const deferred = checks.flatMap((check) => (isGate(check) ? [] : check));
  return {
    gates: gates.slice(0, MAX_GATES),
    deferred: [...new Map([...deferred, ...tooMany].map((one) => [one.text, one])).values()],
  };
}

function plainGroups({ sections }: Document): Span[] {
  return spansOf(sections, ({ depth }) => depth === 2);
}

/** The boxes or, in a list that has none, the items. */
function tasksIn(blocks: Block[]): Paragraph[] {
  const boxes = blocks.filter(isBox);
  return boxes.length ? boxes : blocks.filter(isItem);
}

function isItem(block: Block): block is Paragraph {
  return block.kind === 'paragraph' && block.opensItem && !!block.source.trim();
}

function isBox(block: Block): block is Paragraph {
  return isItem(block) && block.hasCheckbox;
}

function taskOf({ source, line, isTicked }: Paragraph): Task {
  const text = spell(readProse(source.slice(0, 2000)));
  const isOptional = /^\\?\* /.test(source) || /^(?:Step \d+: |[\d.]+ |T\d+ )?Commit\b/i.test(text);
  return { text, line, isTicked, isOptional };
}
