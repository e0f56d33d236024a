// Random histories of changes, against a model that knows only which pieces of work are in which files.
// SEED and HISTORIES choose others.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { Refusal } from '../../dist/src/base/errors.js';
import { openBare } from './bare.js';

const SLOTS = 40;
const SHARED = Array.from({ length: SLOTS }, (_, slot) => `slot ${slot}: empty\n.\n.\n.\n`).join('');

/** A piece of work is a number. An even one is a file of its own, and an odd one a line of a file that all share. */
function pieceIn(folder, piece) {
  const read = (path) => (existsSync(join(folder, path)) ? readFileSync(join(folder, path), 'utf8') : '');
  const shared = read('shared.txt');
  const line = new RegExp(`^slot ${piece}: (.*)$`, 'm');
  if (piece % 2)
    return {
      text: line.exec(shared)[1],
      set: (text) => ({ 'shared.txt': shared.replace(line, `slot ${piece}: ${text}`) }),
    };
  const set = (text) => ({ [`${piece}.txt`]: text === 'empty' ? null : `${text}\n${`of piece ${piece}\n`.repeat(3)}` });
  return { text: read(`${piece}.txt`).split('\n')[0] || 'empty', set };
}

class World {
  /** Each has its first run, the pieces that its checkpoint adds and takes back, and those that a person has added. */
  changes = [];
  pieces = 0;

  constructor(bare) {
    this.bare = bare;
  }

  /** The pieces that a worktree has and that some change has added. */
  removable(folder, pieces) {
    return [...pieces].filter((piece) => pieceIn(folder, piece).text === 'done');
  }

  async execute(change, pick) {
    const id = String(this.changes.length + 1).padStart(3, '0');
    const lower = pick % 3 === 0 ? change : undefined;
    const made = { adds: new Set(), takesBack: new Set(), byHand: new Set() };
    const work = (folder) => this.work(made, folder, pick % 2 ? this.removable(folder, lower?.adds ?? []) : []);
    this.changes.push(Object.assign(made, { run: await this.bare.execute(id, work, { needs: lower?.run.plan.id }) }));
  }

  async amend(change, pick) {
    const isRejected = pick % 5 === 0;
    const noted = isRejected ? { adds: new Set(), takesBack: new Set() } : change;
    const work = (folder) =>
      this.work(noted, folder, pick % 2 && change.adds.size > 1 ? this.removable(folder, change.adds) : []);
    await this.bare.amend(change.run, work, { isRejected });
  }

  /** Takes one of these back, or else adds two new pieces. */
  work({ adds, takesBack }, folder, [old]) {
    if (old !== undefined) {
      adds.delete(old);
      takesBack.add(old);
      return pieceIn(folder, old).set('empty');
    }
    const added = [this.pieces++, this.pieces++];
    for (const piece of added) adds.add(piece);
    return Object.assign({}, ...added.map((piece) => pieceIn(folder, piece).set('done')));
  }

  async land(change, pick) {
    const { bare } = this;
    const named = pick % 3 === 0 ? this.changes.filter(({ isCleaned }) => !isCleaned) : [change];
    const before = bare.git('rev-parse', 'HEAD');
    const { states, blocked } = await bare.land(
      [change, ...named].map(({ run }) => run),
      { again: pick % 2 === 0 },
    );

    assert.equal(blocked, undefined);
    for (const commit of bare.git('rev-list', `${before}..`).split('\n').filter(Boolean)) {
      assert.equal((await bare.improve.verify({ commit })).verified, true, `${commit} moved the branch`);
    }
    for (const one of named.filter(({ run }) => /landed$/.test(states[run.plan.id]))) {
      this.assertLanded(one);
      assert.equal(await bare.groupOf(one.run), 'landed');
      assert.deepEqual([...one.byHand], [], 'work by hand was passed over');
    }
  }

  squash(change) {
    if (!change.byHand.size) this.orUndo(() => this.bare.squash(change.run));
  }

  revert(_, pick) {
    const commits = this.bare.git('rev-list', 'HEAD').split('\n').slice(0, -2);
    if (commits.length)
      this.orUndo(() => this.bare.git('revert', '--no-edit', commits[pick % Math.min(3, commits.length)]));
  }

  editTarget(change, pick) {
    const pieces = this.removable(this.bare.root, change.adds);
    this.bare.commit(
      pieces.length ? pieceIn(this.bare.root, pieces[pick % pieces.length]).set('edited') : { notes: `${pick}` },
    );
  }

  editWorktree(change, pick) {
    const { worktree } = change.run;
    if (!existsSync(worktree) || !this.bare.changeOf(change.run).latest.checkpoint) return;
    const piece = this.pieces;
    this.pieces += 2;
    this.bare.edit(worktree, pieceIn(worktree, piece).set('done'));
    if (pick % 2) this.bare.shell('git add -A && git commit -qm Mine', worktree);
    change.byHand.add(piece);
  }

  async recheck(change) {
    if (!this.bare.changeOf(change.run).latest.checkpoint) return;
    await this.bare.recheck(change.run);
    for (const piece of change.byHand) change.adds.add(piece);
    change.byHand.clear();
  }

  async rebase(change) {
    const { worktree } = change.run;
    const isStacked = this.bare.changeOf(change.run).specOf(change.run).plan.dependsOn.length > 0;
    if (!existsSync(worktree) || isStacked || (await this.bare.groupOf(change.run)) === 'reverted') return;
    this.bare.shell('git rebase -q trunk || git rebase --abort || true', worktree);
    await this.recheck(change);
  }

  async clean() {
    for (const { id, refs } of (await this.bare.improve.clean()).remove) {
      const change = this.changes.find(({ run }) => this.bare.changeOf(run).latest.id === id);
      if (!refs.length) continue;
      this.assertLanded(change);
      assert.deepEqual([...change.byHand], [], 'work by hand was removed');
      change.isCleaned = true;
    }
  }

  prune() {
    this.bare.prune();
  }

  orUndo(step) {
    try {
      step();
    } catch {
      this.bare.git('reset', '-q', '--hard');
    }
  }

  assertLanded(change) {
    const textOf = (piece) => pieceIn(this.bare.root, piece).text;
    const isTakenBack = (piece) => this.changes.some((other) => other !== change && other.takesBack.has(piece));
    const missing = [...change.adds].filter((piece) => textOf(piece) === 'empty' && !isTakenBack(piece));
    const left = [...change.takesBack].filter((piece) => textOf(piece) === 'done');
    assert.deepEqual({ missing, left }, { missing: [], left: [] }, `plan ${change.run.plan.id} is called landed`);
  }

  async assertAllIsTrue() {
    const { bare } = this;
    const landed = (await bare.improve.overview()).landed.map(({ plan }) => plan.id);
    for (const change of this.changes) {
      if (landed.includes(change.run.plan.id)) this.assertLanded(change);
      if (change.isCleaned) continue;
      const { standing, branch } = bare.changeOf(change.run);
      assert.notEqual(
        bare.git('for-each-ref', `--contains=${standing.commit}`) || bare.git('branch', '--list', branch),
        '',
      );
      for (const piece of change.byHand) assert.equal(pieceIn(change.run.worktree, piece).text, 'done');
    }
  }
}

const STEPS = {
  execute: 2,
  amend: 4,
  land: 5,
  squash: 2,
  revert: 3,
  editTarget: 2,
  editWorktree: 1,
  recheck: 1,
  rebase: 1,
  clean: 2,
  prune: 1,
};
const kind = fc.constantFrom(...Object.entries(STEPS).flatMap(([name, weight]) => Array(weight).fill(name)));
const history = fc.array(fc.tuple(kind, fc.nat(5), fc.nat(29)), { minLength: 12, maxLength: 12 });

test('in any history, "landed" is true of the files, no work is lost, and only verified commits land', async (t) => {
  const { SEED = 20, HISTORIES = 6 } = process.env;
  const holds = async (steps) => {
    const world = new World(await openBare(t, { 'shared.txt': SHARED }));
    for (const [at, [name, which, pick]] of [['execute', 0, 1], ...steps].entries()) {
      const open = world.changes.filter(({ isCleaned }) => !isCleaned);
      const change = open[which % open.length];
      try {
        if (change || ['execute', 'revert', 'prune'].includes(name)) await world[name](change, pick);
      } catch (error) {
        // A refusal changes nothing, which the next line checks.
        if (!(error instanceof Refusal)) throw new Error(`Step ${at}: ${error.message}`, { cause: error });
      }
      await world.assertAllIsTrue().catch((error) => assert.fail(`After step ${at}: ${error.message}`));
    }
  };
  const options = {
    seed: Number(SEED),
    numRuns: Number(HISTORIES),
    unbiased: true,
    endOnFailure: true,
    includeErrorInReport: true,
  };
  await fc.assert(fc.asyncProperty(history, holds), options);
});
