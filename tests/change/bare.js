// Changes on real git and in real records, with no server, agent or gate. The test does the executor's edits, and
// writes the events of two reviewers who approve. Every other step is the product's own.

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../../dist/src/base/files.js';
import { newId } from '../../dist/src/base/ids.js';
import { connect } from '../../dist/src/client/index.js';
import { loadContext } from '../../dist/src/engine/context.js';
import { openProject } from '../../dist/src/engine/project.js';
import { worktreeOf } from '../../dist/src/engine/worktree.js';
import { admitRun } from '../../dist/src/features/execute/admit.js';
import { checkpoint } from '../../dist/src/features/execute/checkpoint.js';
import { captureRound, checkRound } from '../../dist/src/features/execute/checks.js';
import { closeRun } from '../../dist/src/features/execute/close.js';
import { layConflicts, prepareWorktree } from '../../dist/src/features/execute/prepare-worktree.js';
import { draftAmendment, draftResolution, draftResponse } from '../../dist/src/features/follow-up/amend.js';
import { admitFollowUp } from '../../dist/src/features/follow-up/follow-up.js';
import { draftRecheck } from '../../dist/src/features/follow-up/recheck.js';
import { admitIntegration } from '../../dist/src/features/integrate/admit.js';
import { mergeMembers } from '../../dist/src/features/integrate/merge.js';
import { admitLanding } from '../../dist/src/features/land/admit.js';
import { moveTarget, prepareLanding } from '../../dist/src/features/land/target.js';
import { jobFiles } from '../../dist/src/system/process/job-files.js';
import { Home } from '../../dist/src/system/store/home.js';
import { Change } from '../../dist/src/work/change/change.js';
import { membersOf } from '../../dist/src/work/combine/members.js';
import { newRunId } from '../../dist/src/work/run/create.js';
import { draftRun } from '../../dist/src/work/run/draft.js';
import { saveEvidence } from '../../dist/src/work/run/evidence.js';
import { planText } from '../support/plays.js';
import { openScratchRepository } from '../support/repository.js';

const APPROVAL = { nonce: 'n', verdict: 'APPROVE', findings: [] };

/** Edits are maps from a path to its new text, or to null to delete it. */
export async function openBare(t, files = {}) {
  const scratch = await openScratchRepository(t);
  const { root, git, write } = scratch;
  const env = { ...scratch.env, IMPROVE_HOME: join(scratch.folder, 'home'), XDG_CONFIG_HOME: scratch.folder };
  const caller = { home: new Home(env), env };
  const improve = connect({ env, cwd: root });
  const changeOf = (run) => Change.of(caller.home, run);
  const edit = (folder, edits) => {
    for (const [path, text] of Object.entries(edits)) {
      if (text === null) rmSync(join(folder, path));
      else write({ [join(folder, path)]: text });
    }
  };
  write({ '.git/info/exclude': '/plans/\n' });
  scratch.commit(files);

  async function carryOut({ id }, edits, { isRejected = false } = {}) {
    const context = loadContext(caller.home, id);
    const { record, spec } = context;
    const save = (changes) => {
      const { timeline, revision, ...status } = record.status();
      const at = new Date().toISOString();
      const entered = changes.phase ? [{ phase: changes.phase, at }] : [];
      record.save({ ...status, ...changes, timeline: [...timeline, ...entered], revision: revision + 1 });
    };
    if (edits) {
      save({ phase: 'executing' });
      const worktree = await prepareWorktree(context, 1);
      await layConflicts(worktree, spec);
      edit(worktree.root, typeof edits === 'function' ? edits(worktree.root) : edits);
    } else await worktreeOf(context);

    save({ phase: 'checking' });
    const candidate = await captureRound(context, '1');
    const { passed, tree, gates, outOfScope, findings } = await checkRound(context, '1');
    for (const reviewer of ['advisor', 'critic']) {
      const message = { type: 'item.completed', item: { type: 'agent_message', text: JSON.stringify(APPROVAL) } };
      writeAtomically(jobFiles(record.job(reviewer)).stdout, `${JSON.stringify(message)}\n{"type":"turn.completed"}\n`);
      writeAtomically(join(record.job(reviewer), 'nonce'), APPROVAL.nonce);
      saveEvidence(record, '1', reviewer, { tree, job: reviewer, reply: APPROVAL, rulings: [] });
    }
    const { commit = null, failure } = passed && !isRejected ? await checkpoint(context, tree, null) : {};
    if (failure) throw new Error(failure);
    const ending = commit
      ? { outcome: 'APPROVE', reason: null }
      : { outcome: 'BLOCK', reason: 'round_cap', cause: 'review' };
    await closeRun(context, ending);
    const rounds = [{ name: '1', tree, gates, outOfScope, findings }];
    save({ ...ending, phase: 'finished', candidate, checkpoint: commit, rounds });
    return record.status();
  }

  const followUp = async (draft, ...rest) =>
    'spec' in draft ? carryOut(await admitFollowUp(draft, { budget: null }), ...rest) : draft;

  async function membersFor(runs) {
    const project = await openProject(caller, root);
    return { project, found: await membersOf(project, [runs].flat()) };
  }

  const bare = {
    ...scratch,
    env,
    caller,
    improve,
    changeOf,
    edit,
    /** Null for a file that is not there. */
    read: (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : null),
    commit(edits, message = 'By hand') {
      edit(root, edits);
      git('add', '-A');
      git('commit', '-qm', message, '--allow-empty');
      return git('rev-parse', 'HEAD');
    },
    /** A squash that keeps nothing of the messages. */
    squash(run) {
      git('merge', '--squash', '-q', changeOf(run).branch);
      return bare.commit({}, 'Squashed');
    },
    prune() {
      git('reflog', 'expire', '--expire=now', '--all');
      git('gc', '-q', '--prune=now');
    },
    shell: (line, cwd = root) =>
      execFileSync('sh', ['-ec', line], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim(),
    index(cells) {
      const rows = Object.entries(cells).map(([id, cell]) => `| ${id} | ${cell} |\n`);
      write({ 'plans/README.md': `| Plan | Status |\n|---|---|\n${rows.join('')}` });
    },
    cell: (id) => new RegExp(`^\\| ${id} \\| (.*) \\|$`, 'm').exec(bare.read('plans/README.md'))[1],

    async execute(id, edits, { needs, fields, isRejected, ...options } = {}) {
      const path = `plans/${id}-task.md`;
      write({ [path]: planText({ id, needs, fields, scope: ['**'], done: ['It reads well'] }) });
      const project = await openProject(caller, root, options.base);
      const draft = await draftRun(project, project.backlog.read(join(root, path)), options);
      return carryOut(await admitRun(project, newRunId(draft, env), draft, options), edits, { isRejected });
    },
    amend: async (run, edits, how) =>
      followUp(await draftAmendment(caller, changeOf(run).latest, newId('ask'), {}), edits, how),
    answer: async (run, edits) =>
      followUp(await draftResponse(caller, changeOf(run).latest, 'Deal with it.', 'No.'), edits),
    recheck: async (run, how) => followUp(await draftRecheck(caller, changeOf(run).latest, { waive: [] }), null, how),
    async resolve(run, edits, how) {
      const { latest, standing } = changeOf(run);
      const step = { from: standing.base, onto: git('rev-parse', 'HEAD') };
      return followUp(await draftResolution(caller, latest, step), edits, how);
    },

    async prepare(runs, { onto = 'trunk', again } = {}) {
      const { project, found } = await membersFor(runs);
      const wanted = { onto, again, remote: null, watch: false, budget: null, resolve: false };
      const { id } = await admitLanding(project, newId('land'), wanted, found);
      const context = loadContext(caller.home, id);
      await prepareLanding(context, 1);
      return { context, warnings: found.warnings };
    },
    /** Returns each plan's state by its id, beside the landing's own result. */
    async land(runs, options) {
      const { context, warnings } = await bare.prepare(runs, options);
      const moved = await moveTarget(context, 1);
      const states = Object.fromEntries(moved.plans?.map(({ plan, state }) => [plan.id, state]) ?? []);
      return { ...moved, states, warnings };
    },
    async integrate(runs) {
      const { id } = await admitIntegration(await openProject(caller, root), newId('integrate'), runs);
      const context = loadContext(caller.home, id);
      return { branch: context.record.branch, merge: () => mergeMembers(context) };
    },

    /** The group of `improve status` that has the change's standing checkpoint. */
    async groupOf(run) {
      const { id } = changeOf(run).current;
      const groups = Object.entries(await improve.overview()).filter(([, views]) => Array.isArray(views));
      return groups.find(([, views]) => views.some((view) => view.id === id))[0];
    },
    /** What `clean` makes of it, and why. */
    async leftover(run) {
      const { remove, keep } = await improve.clean({ ids: [run.id], dryRun: true });
      return [...remove, ...keep].map(({ state, why }) => `${state}: ${why}`).join();
    },
  };
  return bare;
}
