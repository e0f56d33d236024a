import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { isListening } from '../../dist/src/system/process/ports.js';
import { assertFields, eventually, openLab, processExists } from '../support/lab.js';
import { NOT_AS_ROOT, needs, POSTGRES_PATH } from '../support/needs.js';
import { FIX, gatesBlock, PLAN, works } from '../support/plays.js';

// As in docs/services.md.
const REDIS = {
  run: 'redis-server --port $PORT --bind 127.0.0.1 --dir "$DATA"',
  env: { REDIS_URL: 'redis://127.0.0.1:$PORT' },
};
const POSTGRES = {
  run: 'initdb -A trust -U test --no-sync "$DATA" && exec postgres -D "$DATA" -p $PORT -k "" -F',
  ready: 'pg_isready -h 127.0.0.1 -p $PORT',
  env: { DATABASE_URL: 'postgres://test@127.0.0.1:$PORT/postgres' },
};

async function assertNoneIsLeft(lab, run) {
  const jobs = (await lab.improve.logs(run.id)).filter(({ label }) => label.startsWith('service '));
  const steps = new Set(jobs.map(({ key }) => key.replace(/-\d+$/, '')));
  for (const step of steps) {
    const port = JSON.parse(lab.read(join(lab.env.IMPROVE_HOME, 'runs', run.id, 'ports', `${step}.json`)));
    assert.equal(await isListening(port), false, step);
    // A sandboxed one listens on a loopback of its own, and its relay names the port.
    assert.equal(processExists(`"to":${port},`), false, step);
  }
  return steps;
}

test('each step gets a Redis of its own, which comes back if it dies', needs('redis-server'), async (t) => {
  const count = 'redis-cli -u "$REDIS_URL" incr visits';
  const crash = 'redis-cli -u "$REDIS_URL" shutdown nosave; until redis-cli -u "$REDIS_URL" ping; do sleep 0.2; done';
  const lab = await openLab(t, { roles: { executor: () => works(count, crash, `${count} && ${FIX}`) } });
  lab.config({ services: { cache: REDIS } });
  lab.plan({ fields: gatesBlock({ run: `test "$(${count})" = 1` }) });

  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

  const [{ prompt, outputs }] = lab.turns('executor');
  assert.match(prompt, /cache.*REDIS_URL/);
  assert.deepEqual(
    outputs.map((output) => output.trim().split('\n').at(-1)),
    ['1', 'PONG', '1'],
  );
  assertFields(run.rounds[0].gates[0], { passed: true, onBase: 'passed' });
  assert.ok((await assertNoneIsLeft(lab, run)).size >= 3);
});

const withPostgres = { skip: NOT_AS_ROOT.skip || needs('initdb', 'postgres').skip };
test('PostgreSQL keeps its data through a crash of the worker, and no gate sees that data', withPostgres, async (t) => {
  const sql = (text) => `psql "$DATABASE_URL" -At -c '${text}'`;
  const executor = ({ number }) =>
    number === 1
      ? works(
          sql('create table kept ()'),
          `until test -e ${lab.root}/signals/go; do sleep 0.1; done`,
          `${sql('table kept')} && ${FIX}`,
        )
      : works();
  const lab = await openLab(t, { ownHome: true, roles: { executor } });
  lab.env.PATH += `:${POSTGRES_PATH}`;
  lab.config({ services: { db: POSTGRES }, allow: { paths: [dirname(lab.write('../signals/.keep', ''))] } });
  lab.plan({ fields: gatesBlock({ run: sql('create table kept ()') }) });
  const started = await lab.improve.execute({ plans: [PLAN] });
  await eventually('the table', () => lab.turns()[0]?.outputs.length);

  process.kill((await lab.improve.up()).workerPid, 'SIGKILL');
  await eventually('the step to be taken up again', async () => (await lab.improve.up()).workerPid);
  lab.write('../signals/go', '');

  const run = assertFields(await lab.settle(started), { outcome: 'APPROVE' });
  assert.deepEqual([run.rounds.length, lab.turns('executor').length], [1, 1]);
  await assertNoneIsLeft(lab, run);
});

test('a service that does not become ready stops preflight with its output; one may run unsandboxed', async (t) => {
  const lab = await openLab(t);
  lab.plan();
  lab.config({ services: { db: { run: 'echo no such locale >&2; exit 3' } } });
  const failed = assertFields(await lab.run(), { reason: 'environment_preflight_failed' });
  assert.match(failed.detail, /^The service "db" exited with 3 before it was ready.\nno such locale/);
  await lab.improve.cancel(failed.id);

  lab.config({
    services: { db: { run: 'echo warming up; sleep 300', ready: 'echo not yet; false', readySeconds: 1 } },
  });
  const late = assertFields(await lab.run(), { reason: 'environment_preflight_failed' });
  assert.match(late.detail, /was not ready within 1 s.\nwarming up\nIts "ready" command printed:\nnot yet/);
  assert.equal(lab.turns().length, 0);

  const log = join(lab.root, 'outside');
  const listen = `node -e "require('net').createServer().listen(process.env.PORT, '127.0.0.1')"`;
  const db = { run: `echo up $PORT >> ${log}; ${listen}`, stop: `echo down $PORT >> ${log}`, sandbox: false };
  lab.config({ services: { db } });
  const run = assertFields(await lab.move(late, 'resume', { refreshEnv: true }), { outcome: 'APPROVE' });

  assert.match(lab.read(log), /^(up (\d+)\ndown \2\n){3,}$/);
  await assertNoneIsLeft(lab, run);
});
