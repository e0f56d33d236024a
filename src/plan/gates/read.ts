import type { Block } from '../markdown/blocks.js';
import type { Document } from '../markdown/document.js';
import { spell } from '../markdown/prose.js';
import { blocksOf } from '../sections.js';
import type { Deferred, Gate, Plan } from '../types.js';
import { type Criterion, collectCriteria } from './collect.js';
import { isInspection } from './commands.js';
import { type Claim, ONLY_IN_PART, readCriterion } from './criterion.js';
import { whyNotRun } from './hazards.js';
import { parseShell } from './shell.js';
import { type Check, type CommandsTable, checksMeantBy, readCommandsTable } from './table.js';

const MAX_CRITERIA = 500;
const NOT_A_COMMAND = 'It is a statement to judge, not a command to run.';
const CONDITIONAL = 'The plan makes it optional, manual or dependent on something that a gate does not have.';
const BUILD_OUTPUT =
  /^(?:\.\/)?(?:[\w-]+\/){0,2}(?:dist|\.next|\.output|_site|coverage)(?:\/|$)|^(?:build|out|target)\//;

/** Sorts a plan's done criteria into gates, which code judges, and the rest, which the advisor pass does. */
export function readGates(document: Document): Pick<Plan, 'setup' | 'gates' | 'deferred'> {
  const table = readCommandsTable(document);
  const gates = new Map<string, Gate>();
  const deferred: Deferred[] = [];

  /** Adds the gate, or says why not. */
  const admit = (claim: Claim, line: number): string[] => {
    const command = asRunAtTheRoot(claim.command, table);
    const why = whyNotRun(command) ?? whyNotHere(claim.command, table, gates);
    const key = JSON.stringify([command, claim.expect]);
    if (!why && !gates.has(key)) gates.set(key, { command, expect: claim.expect, line });
    return why ? [why] : [];
  };
  const admitChecks = (checks: Check[]) =>
    checks.flatMap(({ command, line }) => admit({ command, expect: { kind: 'succeeds' } }, line));

  const doubtsAbout = ({ prose, line, isConditional }: Criterion): string[] => {
    const { claims, statements, doubts } = readCriterion(prose);
    if (isConditional) return claims.length + statements.length + doubts.length > 0 ? [CONDITIONAL] : [];
    const refusals = claims.flatMap((claim) => admit(claim, line));
    const unproven = statements.flatMap((statement) => {
      // Beside a command, "new tests pass" is about that command.
      const { meant, saysNoMore } = checksMeantBy(statement, claims.length + doubts.length > 0 ? [] : table.checks);
      return [...admitChecks(meant), ...(saysNoMore ? [] : [claims.length > 0 ? ONLY_IN_PART : NOT_A_COMMAND])];
    });
    return [...refusals, ...doubts, ...unproven];
  };

  for (const [at, criterion] of collectCriteria(criteriaBlocks(document)).entries()) {
    const [why] = at < MAX_CRITERIA ? doubtsAbout(criterion) : [`Only the first ${MAX_CRITERIA} criteria are read.`];
    if (why) deferred.push({ text: spell(criterion.prose), why, line: criterion.line });
  }
  if (gates.size === 0) admitChecks(table.checks);
  return { setup: table.setup, gates: [...gates.values()], deferred };
}

/** The done criteria; where they hold no command, also the section on verification. */
function criteriaBlocks(document: Document): Block[] {
  const done = blocksOf(document, 'done');
  const isRunnable = ({ prose }: Criterion) => readCriterion(prose).claims.length > 0;
  if (collectCriteria(done).slice(0, MAX_CRITERIA).some(isRunnable)) return done;
  const blocks = [...new Set([...blocksOf(document, 'verification'), ...done])];
  return blocks.length > 0 || blocksOf(document, 'commands').length > 0 ? blocks : blocksOf(document, 'tests');
}

/** The command as it must be typed at the root of a checkout that has the candidate staged. */
function asRunAtTheRoot(command: string, { listed, folder }: CommandsTable): string {
  // Without HEAD, git would compare the files with the index, and they are the same.
  const staged = command.replace(/\bgit diff --check\b(?= *(?:$|&&|-- ))/g, 'git diff HEAD --check');
  if (/^\(?cd /.test(command) || parseShell(command)?.every(isInspection)) return staged;
  if (folder && !command.includes(folder)) return `cd ${folder} && ${staged}`;
  // Criteria often shorten the table's `cd web && npm test` to `npm test`.
  if (listed.some((row) => row.command === command)) return staged;
  const longer = listed.filter((row) => /^\(?cd \S+ && (.*?)\)?$/.exec(row.command)?.[1] === command);
  return longer.length === 1 && longer[0] ? longer[0].command : staged;
}

/** Reasons that lie in the rest of the plan. */
function whyNotHere(command: string, { listed, folder }: CommandsTable, gates: Map<string, Gate>): string | null {
  const rows = listed.filter((row) => row.command === command);
  if (rows.length > 0 && rows.every(({ isConditional }) => isConditional)) return CONDITIONAL;
  const calls = parseShell(command) ?? [];
  if (!calls.every((call) => isInspection(call) || call.program === 'test')) return null;
  if (folder && !command.includes(folder) && calls[0]?.program !== 'git') {
    return `It is unclear whether its paths start at the root or in ${folder}.`;
  }
  const readsOutput = calls.some(({ args }) => args.some((arg) => BUILD_OUTPUT.test(arg)));
  const isBuilt = [...gates.values()].some((gate) => /build|compile|coverage/.test(gate.command));
  return readsOutput && !isBuilt ? 'It reads the output of a build that no earlier gate runs.' : null;
}
