import { oneLine } from '../../../base/text/plain.js';
import type { Document } from '../../markdown/document.js';
import { spell } from '../../markdown/prose.js';
import { blocksOf, finalVerificationOf, stepSectionsOf } from '../../sections.js';
import type { Gate, Plan, Problem } from '../../types.js';
import { MAX_GATES, readDeclaredGates } from '../declared.js';
import { NEEDS_A_SERVICE, STARTS_A_SERVER } from '../effects.js';
import { commandLineOf, gateKey } from '../gate.js';
import { whyUnfit } from '../unfit.js';
import { type Check, checksIn, checksMeantBy } from './checks.js';
import { type Criterion, collectCriteria } from './collect.js';
import { asRunAtTheRoot, type RestOfPlan, whyNotHere } from './context.js';
import { type Claim, readCriterion } from './criterion.js';
import { CONDITIONAL, NOT_A_COMMAND, NOT_DECLARED, ONLY_IN_PART } from './reasons.js';
import { readCommandsTable } from './table.js';

const MAX_CRITERIA = 200;

type Criteria = Pick<Plan, 'setup' | 'gates' | 'deferred' | 'covered' | 'problems'>;

/** What became of one criterion. */
interface Outcome {
  gates: Gate[];
  /** Why some of it needs judgement, if it does. */
  doubts: string[];
  covers: string[];
}

/**
 * Sorts a plan's done criteria into gates, which code judges, the usual rows, which Improve sees to, and the rest,
 * which goes to the advisor pass. Where the plan declares its gates, no other is inferred.
 */
export function readCriteria(document: Document, planPath: string): Criteria {
  const declared = readDeclaredGates(document);
  const rest: RestOfPlan = { table: readCommandsTable(document), gates: declared?.gates ?? [], planPath };
  const admit: Admit = declared
    ? (claim) => findGate(claim, rest) ?? NOT_DECLARED
    : (claim, line) => addGate(claim, line, rest);
  const result: Criteria = { setup: rest.table.setup, gates: rest.gates, deferred: [], covered: [], problems: [] };

  const criteria = criteriaOf(document).filter(({ prose }) => prose.text);
  for (const [at, criterion] of criteria.entries()) {
    const [text, line] = [spell(criterion.prose), criterion.line];
    const { gates, doubts, covers } = at < MAX_CRITERIA ? settle(criterion, rest, admit) : TOO_MANY;
    const by = [...gates.map((gate) => `the gate \`${commandLineOf(gate)}\``), ...covers].join(' and ');
    if (doubts[0] || !by) result.deferred.push({ text, why: doubts[0] ?? NOT_A_COMMAND, line });
    else if (!gates.some((gate) => gate.line === line)) result.covered.push({ text, by, line });
  }
  if (declared) return { ...result, problems: declared.problems };

  if (rest.gates.length === 0) admitChecks(rest.table.checks, admit);
  if (rest.gates.length === 0)
    admitChecks(checksIn(collectCriteria(finalVerificationOf(document)).slice(0, MAX_CRITERIA)), admit);
  return { ...result, problems: unreadChecklists(document, criteria, rest) };
}

/** The done criteria; where they hold no command, also the section on verification; with neither, the test plan. */
export function criteriaOf(document: Document): Criterion[] {
  const blocks = blocksOf(document, 'done');
  const done = collectCriteria(blocks);
  if (done.slice(0, MAX_CRITERIA).some(({ prose }) => readCriterion(prose).claims.length > 0)) return done;
  const both = collectCriteria([...new Set([...blocksOf(document, 'verification'), ...blocks])]);
  return both.length > 0 ? both : collectCriteria(blocksOf(document, 'tests'));
}

/** Gives the gate that checks a claim, or why there is none. */
type Admit = (claim: Claim, line: number) => Gate | string;

const TOO_MANY: Outcome = { gates: [], doubts: [`Only the first ${MAX_CRITERIA} criteria are read.`], covers: [] };

function settle({ prose, line, isConditional }: Criterion, rest: RestOfPlan, admit: Admit): Outcome {
  const { claims, statements, doubts, covers } = readCriterion(prose);
  const hasCommand = claims.length + doubts.length > 0;
  if (isConditional)
    return { gates: [], covers, doubts: hasCommand ? [CONDITIONAL] : statements.map(() => NOT_A_COMMAND) };

  const results: (Gate | string)[] = [];
  for (const claim of claims) {
    // "`npm start`, then `npm run smoke` passes": without the first, the second has nothing to test.
    if (!results.includes(STARTS_A_SERVER) && !results.includes(NEEDS_A_SERVICE)) results.push(admit(claim, line));
  }
  results.push(...doubts);
  for (const statement of statements) {
    // Beside a command, "new tests pass" is about that command and not about the table.
    const { meant, saysNoMore } = checksMeantBy(statement, hasCommand ? [] : rest.table.checks);
    const admitted = admitChecks(meant, admit);
    results.push(...(saysNoMore ? admitted : [claims.length > 0 ? ONLY_IN_PART : NOT_A_COMMAND]));
  }
  return {
    gates: results.filter((result) => typeof result !== 'string'),
    doubts: results.filter((result) => typeof result === 'string'),
    covers,
  };
}

function admitChecks(checks: Check[], admit: Admit): (Gate | string)[] {
  return checks.map(({ command, line }) => admit({ command, expect: { kind: 'succeeds' } }, line));
}

function findGate(claim: Claim, rest: RestOfPlan): Gate | undefined {
  const key = gateKey({ command: asRunAtTheRoot(claim.command, rest), expect: claim.expect, line: null });
  return rest.gates.find((gate) => gateKey(gate) === key);
}

function addGate(claim: Claim, line: number, rest: RestOfPlan): Gate | string {
  const known = findGate(claim, rest);
  if (known) return known;
  if (rest.gates.length >= MAX_GATES) return `A plan has at most ${MAX_GATES} gates.`;
  const gate = { command: asRunAtTheRoot(claim.command, rest), expect: claim.expect, line };
  const why = whyUnfit(gate) ?? whyNotHere(claim, rest);
  if (!why) rest.gates.push(gate);
  return why ?? gate;
}

/** Boxes with commands that were meant as criteria, for all that code can tell, and that nothing would check. */
function unreadChecklists(document: Document, criteria: Criterion[], rest: RestOfPlan): Problem[] {
  const ofTheWork = [
    ...blocksOf(document, 'steps'),
    ...blocksOf(document, 'progress'),
    ...stepSectionsOf(document).flatMap(({ blocks }) => blocks),
  ];
  const accounted = new Set([...criteria, ...ofTheWork].map(({ line }) => line));
  const boxes = document.blocks.filter(
    (block) => block.kind === 'paragraph' && block.hasCheckbox && !accounted.has(block.line),
  );
  const unread = collectCriteria(boxes.slice(0, MAX_CRITERIA)).filter(({ prose }) =>
    readCriterion(prose).claims.some((claim) => !findGate(claim, rest)),
  );
  const bySection = new Map(
    unread.toReversed().map(({ line }) => [document.sections.findLast((section) => section.line < line), line]),
  );
  return [...bySection].toReversed().map(([section, line]) => ({
    severity: 'warning',
    line,
    message: `The checklist under "${oneLine(section?.title ?? 'no heading', 80)}" has commands, and is not read. To have it checked, move it under "## Done criteria".`,
  }));
}
