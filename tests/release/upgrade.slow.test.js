import assert from 'node:assert/strict';
import { cpSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { serve } from '../sandbox/support.js';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { planOf, usageLimit, works } from '../support/plays.js';
import { PROJECT } from '../support/scratch.js';
import { builtRelease, RELEASES, whyUnavailable } from './releases.js';

/** Puts a build in that folder, as a package manager does: over whatever is running there. */
function install(source, folder) {
  for (const name of ['dist', 'prompts', 'package.json', 'node_modules']) {
    rmSync(join(folder, name), { recursive: true, force: true });
    if (name === 'node_modules') symlinkSync(join(source, name), join(folder, name));
    else cpSync(join(source, name), join(folder, name), { recursive: true });
  }
}

async function interfacesOf(root) {
  const load = (path) => import(pathToFileURL(join(root, 'dist/src', path)));
  const [library, { CATALOGUE }] = await Promise.all([load('client/index.js'), load('cli/catalogue/index.js')]);
  const flags = Object.values(CATALOGUE)
    .flat()
    .flatMap(({ usage, options = [] }) =>
      [{ flags: '' }, ...options].map(({ flags }) => `${usage.split(' ')[0]} ${flags}`),
    );
  const settings = Object.keys(JSON.parse(readFileSync(join(root, 'improve.schema.json'))).properties);
  // What the help calls an option's value is no part of the interface.
  const bare = flags.map((flag) => flag.replace(/<[^>]*>/g, '<>'));
  return [...bare, ...settings, ...Object.keys(library), ...Object.keys(library.connect())];
}

/** A later build may add fields, and changes no value. */
function assertKept(before, after, path) {
  if (before === null || typeof before !== 'object') return assert.equal(after, before, path);
  for (const [key, value] of Object.entries(before)) assertKept(value, after?.[key], `${path}.${key}`);
}

for (const commit of RELEASES) {
  const skip = await whyUnavailable(commit);

  test(`every command, flag, setting and library operation of ${commit} is still there`, { skip }, async () => {
    const [released, current] = [await interfacesOf(await builtRelease(commit)), await interfacesOf(PROJECT)];

    assert.ok(released.length > 150);
    assert.deepEqual(
      released.filter((name) => !current.includes(name)),
      [],
    );
  });

  test(`a home that ${commit} wrote goes on after an upgrade in place, and no turn is repeated`, {
    skip,
  }, async (t) => {
    const local = await serve(t, '127.0.0.1');
    const [executing, reviewing] = [latch(), latch()];
    const executor = async (turn) => {
      const id = planOf(turn);
      if (id === '004' && turnsOf(id) === 1) return usageLimit(7200);
      if (id === '004') return works(`cat ${lab.repo}/check.js; curl -s ${local.url}; echo 004 > 004.txt`);
      if (id === '005') await executing.released;
      return works(id === '002' ? 'touch stray.txt' : `echo ${id} >> ${id}.txt`);
    };
    const critic = async (turn) => {
      if (planOf(turn) === '007') await reviewing.released;
      return { reply: { verdict: 'APPROVE', findings: [] } };
    };
    const lab = await openLab(t, { ownHome: true, roles: { executor, critic } });
    const turnsOf = (id, role = 'executor') => lab.turns(role).filter((turn) => planOf(turn) === id).length;
    const folder = join(lab.root, 'installed');
    const improve = async (...args) =>
      (await lab.cli([...args, '--json'], { bin: join(folder, 'dist/src/cli/improve.js') })).json;
    const plan = (id, needs) => lab.plan({ id, needs, scope: [`${id}.txt`], done: [`\`test -s ${id}.txt\` exits 0`] });
    install(await builtRelease(commit), folder);
    lab.config({ setup: ['mkdir -p node_modules'] });

    const [approved, blocked, held, limited, toRecheck] = await Promise.all([
      improve('execute', plan('001')),
      improve('execute', plan('002')),
      improve('execute', plan('003'), '--hold'),
      improve('execute', plan('004')),
      improve('execute', plan('008'), '--hold'),
    ]);
    const batch = await improve('execute', plan('005'), plan('006', '005'), plan('007'), '--detach');
    await eventually('two turns to be under way', () => turnsOf('005') && turnsOf('007', 'critic'));
    const { workerPid } = await improve('up');
    const state = () => JSON.parse(lab.read(join(lab.env.IMPROVE_HOME, 'server/state.json')));

    install(PROJECT, folder);
    // What still runs of the release starts programs by their old paths: its supervisor restarts the worker.
    process.kill(workerPid, 'SIGKILL');
    await eventually('a new worker', () => state().worker.pid !== workerPid && state().worker.ready);
    executing.release();
    reviewing.release();

    assertFields(await improve('watch', batch.id), { outcome: 'APPROVE' });
    for (const { next: _, moves: __, ...before } of [approved, blocked]) {
      assertKept(before, await improve('status', before.id), before.id);
    }
    assertFields(await improve('verify', approved.checkpoint, '--gates'), { verified: true });
    assertFields(await improve('report', blocked.id), { reason: 'round_cap' });
    assertFields(await improve('approve', held.id), { phase: 'finished', outcome: 'APPROVE' });
    assertFields(await improve('recover', limited.id), { outcome: 'APPROVE' });
    const [look] = lab.turns('executor').findLast((turn) => planOf(turn) === '004').outputs;
    assert.match(look, /No such file/, 'its new turn is confined');
    assert.deepEqual(local.requests, []);
    rmSync(join(blocked.worktree, 'stray.txt'));
    lab.write(join(blocked.worktree, '002.txt'), 'by hand\n');
    assertFields(await improve('repair', blocked.id), { outcome: 'APPROVE' });
    assertFields(await improve('integrate', batch.id, approved.id), { outcome: 'DONE' });
    assert.equal((await improve('execute', '001')).id, approved.id);
    assert.deepEqual(
      ['001', '002', '003', '004', '005', '006', '007'].map((id) => turnsOf(id)),
      [1, 2, 1, 2, 1, 1, 1],
    );
    assert.equal(turnsOf('007', 'critic'), 1);

    for (const run of await Promise.all([
      improve('recheck', toRecheck.id),
      improve('amend', approved.id, 'Once more.'),
    ])) {
      assertFields(await improve('verify', String(run.checkpoint)), { verified: true });
    }
    const threads = lab.turns('executor').flatMap((turn) => (planOf(turn) === '001' ? turn.thread : []));
    assert.deepEqual([turnsOf('008', 'critic'), threads], [1, [threads[0], threads[0]]]);
  });
}
