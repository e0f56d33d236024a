// A checkpoint that `land` has moved to another parent keeps its reviews. What it needs besides is noted here.

import { readJsonIfWhole, writeJson } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { listOf, oneLine } from '../../base/text/plain.js';
import type { GateResult, RunStatus } from '../../model/status/run.js';
import type { Commit } from '../../system/git/commit.js';
import { changedPaths } from '../../system/git/diff.js';
import { replayChange } from '../../system/git/merge.js';
import type { Repository } from '../../system/git/repository.js';
import type { RunRecord } from '../../system/store/records.js';

export interface Replayed {
  /** The change is that from this commit to the checkpoint. It is the run's base, or an earlier checkpoint. */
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
  { id, checkpoint }: RunStatus,
  gateCount: number,
): Promise<Record<'parent' | 'tree' | 'gates', string | null>> {
  const parent = commit.parents.join();
  const replayed = readReplayed(landing, id, parent);
  if (!replayed || !checkpoint) {
    const unknown = `This installation has no record that ${oneLine(landing.id)} put it on that parent.`;
    return { parent: unknown, tree: unknown, gates: unknown };
  }
  // Git prunes a checkpoint some weeks after its branch is removed. The landing's own result then stands.
  const again = await replayChange(repository, replayed.from, checkpoint, parent).catch(() => null);
  const isSame = !again?.conflicts && [again?.tree ?? commit.tree, replayed.tree].every((tree) => tree === commit.tree);
  const paths = isSame ? [] : await changedPaths(repository, again?.tree ?? replayed.tree, commit.tree).catch(() => []);
  const passed = replayed.gates.filter((gate) => gate.passed).length;
  return {
    parent: null,
    tree: isSame
      ? null
      : `It is not the reviewed change on that parent.${paths.length ? ` They differ in ${listOf(paths)}.` : ''}`,
    gates: passed === gateCount ? null : `${passed} of its ${gateCount} gates passed in ${landing.id}.`,
  };
}

function fileOf(landing: RunRecord, run: string, parent: string): string {
  return landing.path('replayed', `${sha256(`${run} ${parent}`).slice(0, 32)}.json`);
}
