import type { Document } from '../../markdown/document.js';
import { spell } from '../../markdown/prose.js';
import { blocksOf, finalVerificationOf } from '../../sections.js';
import type { Deferred, Plan } from '../../types.js';
import { whyNotRun } from '../unfit.js';
import { type Check, checksIn, checksMeantBy } from './checks.js';
import { type Criterion, collectCriteria } from './collect.js';
import { asRunAtTheRoot, type Context, whyNotHere } from './context.js';
import { type Claim, readCriterion } from './criterion.js';
import { CONDITIONAL, NOT_A_COMMAND, ONLY_IN_PART } from './reasons.js';
import { readCommandsTable } from './table.js';

const MAX_CRITERIA = 200;
const MAX_GATES = 200;

/** Sorts a plan's done criteria into gates, which code judges, and the rest, which the advisor pass does. */
export function readGates(document: Document, planPath: string): Pick<Plan, 'setup' | 'gates' | 'deferred'> {
  const context: Context = { table: readCommandsTable(document), gates: [], planPath };
  const deferred: Deferred[] = [];
  for (const [at, criterion] of criteriaOf(document).entries()) {
    const [why] =
      at < MAX_CRITERIA ? settle(criterion, context) : [`Only the first ${MAX_CRITERIA} criteria are read.`];
    if (why) deferred.push({ text: spell(criterion.prose), why, line: criterion.line });
  }
  if (context.gates.length === 0) addChecks(context.table.checks, context);
  if (context.gates.length === 0) {
    addChecks(checksIn(collectCriteria(finalVerificationOf(document)).slice(0, MAX_CRITERIA)), context);
  }
  return { setup: context.table.setup, gates: context.gates, deferred };
}

/** The done criteria; where they hold no command, also the section on verification; with neither, the test plan. */
function criteriaOf(document: Document): Criterion[] {
  const blocks = blocksOf(document, 'done');
  const done = collectCriteria(blocks);
  if (done.slice(0, MAX_CRITERIA).some(({ prose }) => readCriterion(prose).claims.length > 0)) return done;
  const both = collectCriteria([...new Set([...blocksOf(document, 'verification'), ...blocks])]);
  return both.length > 0 ? both : collectCriteria(blocksOf(document, 'tests'));
}

/** Adds the criterion's gates, and returns the reasons why they do not settle it. */
function settle({ prose, line, isConditional }: Criterion, context: Context): string[] {
  const { claims, statements, doubts } = readCriterion(prose);
  const hasCommand = claims.length + doubts.length > 0;
  if (isConditional) return hasCommand ? [CONDITIONAL] : statements.map(() => NOT_A_COMMAND);
  const refusals = claims.flatMap((claim) => addGate(claim, line, context));
  const unproven = statements.flatMap((statement) => {
    // Beside a command, "new tests pass" is about that command and not about the table.
    const { meant, saysNoMore } = checksMeantBy(statement, hasCommand ? [] : context.table.checks);
    const refused = addChecks(meant, context);
    return saysNoMore ? refused : [claims.length > 0 ? ONLY_IN_PART : NOT_A_COMMAND];
  });
  return [...refusals, ...doubts, ...unproven];
}

function addChecks(checks: Check[], context: Context): string[] {
  return checks.flatMap(({ command, line }) => addGate({ command, expect: { kind: 'succeeds' } }, line, context));
}

/** Adds the gate unless it is there already, or returns why it cannot be one. */
function addGate(claim: Claim, line: number, context: Context): string[] {
  const { gates } = context;
  if (gates.length >= MAX_GATES) return [`A plan has at most ${MAX_GATES} gates.`];
  const command = asRunAtTheRoot(claim.command, context);
  const expectation = JSON.stringify(claim.expect);
  if (gates.some((gate) => gate.command === command && JSON.stringify(gate.expect) === expectation)) return [];
  const why = whyNotRun(command) ?? whyNotHere(claim, context);
  if (why) return [why];
  gates.push({ command, expect: claim.expect, line });
  return [];
}
