import { countOf, listOf, oneLine } from '../../base/text/plain.js';
import { type GateResult, isRun, type PlanName, type RunStatus } from '../../model/status/run.js';
import { readHash } from '../../plan/identity.js';
import { type Commit, readCommit } from '../../system/git/commit.js';
import { changedPaths } from '../../system/git/diff.js';
import { type Repository, requireCommit } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import { lastRound, proofOf } from '../run/evidence.js';
import type { PlanSpec } from '../run/spec.js';
import { ownGatesOf } from '../run/spec.js';
import { agentsTrailer, proofTrailer, TRAILERS, trailerOf, verdictsTrailer, waiverTrailers } from '../run/trailers.js';
import { whyUnapproved } from '../run/verdicts.js';
import { replayFaults } from './replayed.js';

export interface Verification {
  commit: string;
  verified: boolean;
  run: string | null;
  plan: PlanName | null;
  checks: Check[];
  /** What the commit's approval does not cover. */
  deferred: string[];
  /** Null unless the gates were run again. */
  gates: GateResult[] | null;
}

export interface Check {
  name: 'record' | 'trailers' | 'parent' | 'tree' | 'landing' | 'evidence' | 'gates';
  passed: boolean;
  detail: string;
}

/** Whether a commit is, in tree and parent, the one that its run's own files approve. It reads and runs nothing else. */
export async function verifyCommit(home: Home, checkout: Repository, ref: string): Promise<Verification> {
  // `git replace` could show one commit under the id of another.
  const repository = { ...checkout, env: { ...checkout.env, GIT_NO_REPLACE_OBJECTS: '1' } };
  const commit = (await readCommit(repository, await requireCommit(repository, ref))) as Commit;
  const id = trailerOf(commit, TRAILERS.run);
  const run = id ? new RunRecord(home, id).status() : null;
  if (!run || !isRun(run)) {
    const detail = id
      ? `This installation has no record of the run ${oneLine(id)}. Verify it where it was made.`
      : `It has no ${TRAILERS.run} trailer, so it is not a checkpoint.`;
    const checks: Check[] = [{ name: 'record', passed: false, detail }];
    return { commit: commit.id, verified: false, run: null, plan: null, checks, deferred: [], gates: null };
  }

  const record = new RunRecord(home, run.id);
  const spec = record.spec<PlanSpec>();
  const tree = run.rounds.at(-1)?.tree ?? commit.tree;
  const check = (name: Check['name'], fault: string | null, proof: string): Check => ({
    name,
    passed: fault === null,
    detail: fault ?? proof,
  });
  const made = run.checkpoint === commit.id ? 'made this commit' : `made ${short(run.checkpoint)}, another commit`;
  const waived = run.waivers.length ? ` Its owner waived ${listOf(run.waivers.map(({ what }) => `\`${what}\``))}.` : '';
  const isOverruled = run.rounds.at(-1)?.findings.some((finding) => finding.waived);
  const reviews = isOverruled ? ' and the scope check. A review was overruled.' : ', the scope check and both reviews.';
  const asReviewed = async (): Promise<Check[]> => [
    check(
      'parent',
      parentFault(commit, spec),
      `Its parent is ${short(spec.existing?.parent ?? spec.base)}, on which it was reviewed.`,
    ),
    check('tree', await treeFault(repository, commit, tree), `Its tree is ${short(tree)}, the one that was reviewed.`),
  ];
  const asReplayed = async (by: RunRecord): Promise<Check[]> => {
    const faults = await replayFaults(repository, by, commit, run, ownGatesOf(spec).length);
    return [
      check('parent', faults.parent, `Its parent is ${short(commit.parents.join())}, on which ${by.id} put it.`),
      check('tree', faults.tree, 'Its tree is that parent with the reviewed change.'),
      check('landing', faults.gates, 'It was gated again there, and not reviewed again.'),
    ];
  };
  const landing = trailerOf(commit, TRAILERS.landing);
  const checks = [
    check('record', recordFault(run), `The run ${run.id} ${made}.`),
    check('trailers', trailerFault(commit, record, spec), `Its trailers match the record of ${spec.path}.`),
    ...(landing ? await asReplayed(new RunRecord(home, landing)) : await asReviewed()),
    check(
      'evidence',
      await whyUnapproved(record, tree),
      `Tree ${short(tree)} passed ${countOf(spec.gates.length, 'gate')}${reviews}${waived}`,
    ),
  ];
  const verified = checks.every(({ passed }) => passed);
  return { commit: commit.id, verified, run: run.id, plan: run.plan, checks, deferred: run.deferred, gates: null };
}

/** Null if it verifies. */
export async function whyUnverified(home: Home, repository: Repository, commit: string): Promise<string | null> {
  return (await verifyCommit(home, repository, commit)).checks.find(({ passed }) => !passed)?.detail ?? null;
}

function recordFault({ id, checkpoint, outcome, phase, reason }: RunStatus): string | null {
  return checkpoint ? null : `The run ${id} made no checkpoint: it is ${phase} (${reason ?? outcome ?? 'no verdict'}).`;
}

function trailerFault(commit: Commit, record: RunRecord, spec: PlanSpec): string | null {
  const round = lastRound(record);
  const proof = round && proofOf(record, round);
  const expected = {
    [TRAILERS.plan]: oneLine(spec.path, 1000),
    [TRAILERS.hash]: readHash(spec.hash).whole,
    [TRAILERS.verdicts]: verdictsTrailer(record, spec),
    [TRAILERS.proof]: proof ? proofTrailer(proof) : undefined,
    [TRAILERS.agents]: agentsTrailer(record.cast()),
  };
  const wrong = Object.keys(expected).filter((name) => trailerOf(commit, name) !== expected[name]);
  const lines = commit.message.split('\n');
  if (!waiverTrailers(spec).every((line) => lines.includes(line))) wrong.push(TRAILERS.waived);
  return wrong.length ? `These trailers are missing, or differ from the record: ${listOf(wrong)}.` : null;
}

function parentFault({ parents }: Commit, spec: PlanSpec): string | null {
  const base = spec.existing?.parent ?? spec.base;
  if (parents.join() === base) return null;
  return `It was reviewed on ${short(base)}, and is on top of ${parents.map(short).join(' and ') || 'no parent'}.`;
}

async function treeFault(repository: Repository, commit: Commit, reviewed: string): Promise<string | null> {
  if (commit.tree === reviewed) return null;
  // Another clone may not have the reviewed tree.
  const paths = await changedPaths(repository, reviewed, commit.tree).catch(() => []);
  const where = paths.length ? ` They differ in ${listOf(paths)}.` : '';
  return `Its tree is ${short(commit.tree)}, and the reviewed one is ${short(reviewed)}.${where}`;
}

function short(id: string | null): string {
  return String(id).slice(0, 10);
}
