import { existsSync } from 'node:fs';
import { readJson, writeAtomically, writeJson } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { safeText } from '../../base/safe-text.js';
import { excerpt } from '../../base/text/excerpt.js';
import { sideCheckout, sidePath } from '../../engine/checkouts.js';
import type { StepContext } from '../../engine/context.js';
import { runGates } from '../../engine/gates.js';
import { keepAsTrial } from '../../engine/trial.js';
import type { Failure, IntegrationStatus } from '../../model/status/integrate.js';
import type { GateResult } from '../../model/status/run.js';
import { gateKey } from '../../plan/gates/gate.js';
import type { Gate } from '../../plan/types.js';
import { treeOf } from '../../system/git/repository.js';
import { removeWorktree } from '../../system/git/worktree.js';
import { type Combination, tipOf } from './combine.js';
import type { Member } from './members.js';

const MAX_FAILURES = 20;
const MAX_OUTPUT = 1200;

/** A failed gate, with its place in the spec. */
export interface Suspect {
  member: number;
  gate: number;
  failure: Failure;
}

export interface Checked {
  gates: IntegrationStatus['gates'];
  suspects: Suspect[];
  /** In the order of the member's own gates. */
  resultsOf: (member: Member) => GateResult[];
}

/** Runs the gates of every merged plan on the combined tree. Plans with one toolchain share a checkout and its gates. */
export async function checkCombined(context: StepContext, combination: Combination): Promise<Checked> {
  const { members, merges } = combination;
  const groups = new Map<string, Map<string, { member: number; gate: number; owner: Member }>>();
  for (const [member, owner] of members.entries()) {
    if (!merges[member]?.state.endsWith('merged')) continue;
    const group = groups.get(toolchainKey(owner)) ?? new Map();
    for (const [gate, key] of owner.gates.map(gateKey).entries()) {
      if (!group.has(key)) groups.set(toolchainKey(owner), group.set(key, { member, gate, owner }));
    }
  }

  // The inputs that the owner has read for one plan are in the tree of all.
  const trustedTrees = members.flatMap(({ toolchain }) => toolchain.trustedTrees ?? []);
  let passed = 0;
  const suspects: Suspect[] = [];
  const known = new Map<string, GateResult>();
  for (const places of [...groups.values()].map((group) => [...group.values()])) {
    const gates = places.map(({ owner, gate }) => owner.gates[gate] as Gate);
    const first = places[0]?.owner as Member;
    const results = await gatesAt(
      context,
      { head: combination.start, commit: tipOf(combination) },
      {
        ...first,
        toolchain: { ...first.toolchain, trustedTrees },
        gates,
      },
    );
    for (const [index, { member, gate, owner }] of places.entries()) {
      known.set(toolchainKey(owner) + gateKey(gates[index] as Gate), results[index] as GateResult);
      const { passed: ok, ...result } = results[index] as GateResult;
      const failure = { ...result, output: excerpt(result.output, MAX_OUTPUT), plan: owner.plan.id };
      if (ok) passed++;
      else suspects.push({ member, gate, failure: { ...failure, cause: null, brokenBy: null } });
    }
  }
  return {
    gates: { passed, failed: suspects.length },
    suspects: suspects.slice(0, MAX_FAILURES),
    resultsOf: (member) => member.gates.flatMap((gate) => known.get(toolchainKey(member) + gateKey(gate)) ?? []),
  };
}

/**
 * Runs setup and gates on a commit's files, in a checkout of its own. As in a run, HEAD lacks the work, so that a gate
 * finds it in `git diff HEAD`. Asking again runs nothing.
 */
export async function gatesAt(
  context: StepContext,
  { head, commit }: { head: string; commit: string },
  member: Member,
  purpose = 'check',
): Promise<GateResult[]> {
  const { home, record, repository } = context;
  const {
    toolchain: { setup, ...toolchain },
    gates,
  } = member;
  const tree = await treeOf(repository, commit);
  const key = `${purpose}-${sha256(JSON.stringify([tree, head, toolchainKey(member), gates.map(gateKey)])).slice(0, 12)}`;
  const [resultFile, begun] = [record.path('passes', `${key}.json`), record.path('passes', `${key}.begun`)];
  const known = readJson<GateResult[]>(resultFile);
  if (known) return known;

  if (!existsSync(begun)) {
    // What an earlier pass built from another tree could make a gate pass or fail.
    await removeWorktree(home, repository, sidePath(context, 'clean'));
    writeAtomically(begun, '');
  }
  await sideCheckout(context, 'clean', { commit: head, tree, include: true });
  const withToolchain = { ...context, spec: { ...context.spec, ...toolchain } };
  const request = { key, tree, setup, gates };
  const report = await runGates(withToolchain, request);
  await keepAsTrial(withToolchain, request, report);
  const results = report.results.map((result) => ({
    ...result,
    output: report.setupFailure ? safeText(context, report.setupFailure, MAX_OUTPUT) : result.output,
  }));
  writeJson(resultFile, results);
  return results;
}

function toolchainKey({ toolchain: { launcher, setup, settings } }: Member): string {
  return JSON.stringify([
    launcher,
    setup,
    settings.network,
    settings.passEnv,
    settings.gateTimeoutSeconds,
    ...(settings.services ? [settings.services] : []),
    ...(settings.allow ? [settings.allow, settings.setupInputs] : []),
  ]);
}
