// A checkpoint that `land` has moved to another parent keeps its reviews. What it needs besides is noted here.

import { readJsonIfWhole, writeJson } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { listOf, oneLine } from '../../base/text/plain.js';
import type { GateResult, RunStatus } from '../../model/status/run.js';
import type { Commit } from '../../system/git/commit.js';
import { changedPaths } from '../../system/git/diff.js';
import type { Replay } from '../../system/git/merge.js';
import { replayChange } from '../../system/git/merge.js';
import type { Repository } from '../../system/git/repository.js';
import type { RunRecord } from '../../system/store/records.js';
import type { Checkpoint } from '../change/change.js';
import { Change } from '../change/change.js';
import { startingPoints } from '../change/starting-points.js';

export interface Replayed {
  /** The change is that from this commit to the checkpoint. It is one of its `startingPoints`. */
  from: string;
  commit: string;
  tree: string;
  /** The run's gates, on this tree or on the one that it landed with. */
  gates: GateResult[];
}

export function noteReplayed(landing: RunRecord, run: string, parent: string, replayed: Replayed): void {
  writeJson(fileOf(landing, run, parent), replayed);
}

export function readReplayed(landing: RunRecord, run: string, parent: string): Replayed | null {
  return readJsonIfWhole(fileOf(landing, run, parent));
}

/** Why the commit is not the run's change on its own parent, or was not gated there. */
export async function replayFaults(
  repository: Repository,
  landing: RunRecord,
  commit: Commit,
  run: RunStatus,
  gateCount: number,
): Promise<Record<'parent' | 'tree' | 'gates', string | null>> {
  const { id, checkpoint } = run;
  const parent = commit.parents.join();
  const replayed = readReplayed(landing, id, parent);
  if (!replayed || !checkpoint) {
    const unknown = `This installation has no record that ${oneLine(landing.id)} put it on that parent.`;
    return { parent: unknown, tree: unknown, gates: unknown };
  }
  const passed = replayed.gates.filter((gate) => gate.passed).length;
  const wanted = Math.max(gateCount, replayed.gates.length);
  return {
    parent: null,
    tree: await treeFault(repository, Change.of(landing.home, run).checkpointOf(id), replayed, commit),
    gates: passed === wanted ? null : `${passed} of its ${wanted} gates passed in ${landing.id}.`,
  };
}

async function treeFault(
  repository: Repository,
  checkpoint: Checkpoint,
  replayed: Replayed,
  commit: Commit,
): Promise<string | null> {
  const step = { from: replayed.from, to: checkpoint.commit };
  // Git prunes a checkpoint some weeks after its branch is removed. The landing's own result then stands.
  const replay = (attributes: boolean) =>
    replayChange(repository, step, commit.parents.join(), { attributes }).catch(() => null);
  const isSame = (again: Replay | null): boolean => !again?.conflicts && (again?.tree ?? commit.tree) === commit.tree;
  const again = await replay(true);
  if (again && !(await startingPoints(repository, checkpoint)).includes(replayed.from)) {
    return `It was replayed from ${replayed.from.slice(0, 10)}, and so has more than the reviewed change.`;
  }
  // Earlier releases merged without the target's attributes.
  if (replayed.tree === commit.tree && (isSame(again) || isSame(await replay(false)))) return null;
  const paths = await changedPaths(repository, again?.tree ?? replayed.tree, commit.tree).catch(() => []);
  return `It is not the reviewed change on that parent.${paths.length ? ` They differ in ${listOf(paths)}.` : ''}`;
}

function fileOf(landing: RunRecord, run: string, parent: string): string {
  return landing.path('replayed', `${sha256(`${run} ${parent}`).slice(0, 32)}.json`);
}
