// The same promises for Codex's turns, which are confined by its own sandbox inside Improve's.
import assert from 'node:assert/strict';
import { request } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { needs } from '../support/needs.js';
import { approves, FIX, gatesBlock, works } from '../support/plays.js';
import { certificateFor, companyProxy, DECOY, MACHINES, plantDecoys, serve } from './support.js';

for (const [machine, { options, become }] of Object.entries(MACHINES)) {
  test(
    `${machine}, agents get no file, port or host of the user's, and leave nothing for a gate`,
    options,
    async (t) => {
      const [local, allowed, other] = await Promise.all(['1', '2', '3'].map((last) => serve(t, `127.0.0.${last}`)));
      const calls = [local, other].flatMap(({ url }) => [`curl -sm 5 ${url}`, `curl -sm 5 --noproxy '' ${url}`]);
      const left = ['/tmp', '/dev/shm', '$TMPDIR', '$HOME'].map((folder) => `${folder}/left-${process.pid}`);
      const roles = {
        executor: () =>
          works(look, ...calls, `touch ${left.join(' ')}`, `curl -s ${allowed.url}/a && git status && ${FIX}`),
        critic: () => approves(look, `curl -sm 5 ${allowed.url}/b`, 'git diff --cached --name-only'),
      };
      const lab = await openLab(t, { roles });
      become(lab);
      const look = plantDecoys(lab);
      lab.config({ allow: { hosts: ['127.0.0.2'] } });
      lab.plan({
        fields: gatesBlock({ run: 'node check.js' }, { run: left.map((file) => `test ! -e ${file}`).join(' && ') }),
      });

      const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

      for (const { outputs } of [...lab.turns('executor'), ...lab.turns('critic')]) {
        assert.match(outputs[0], /node:assert/);
        assert.doesNotMatch(outputs[0], new RegExp(DECOY));
      }
      assert.match(lab.turns('critic')[0].outputs[2], /src\/double\.js/);
      assert.deepEqual([run.rounds.length, local.requests, other.requests, allowed.requests], [1, [], [], ['/a']]);
    },
  );
}

test(
  'Codex reaches its provider over HTTPS and a proxy, its commands do not, and a stop names the host',
  needs('openssl', 'bwrap'),
  async (t) => {
    const commands = ['curl -sS https://models.company.test/v1; env; cat /proc/*/environ /proc/*/cmdline'];
    const reply = { ...works().reply, status: 'STOPPED', stoppedBecause: 'There is no network.' };
    const lab = await openLab(t, { roles: { executor: () => ({ commands, reply }) } });
    const [plain] = /http:\/\/[\d.:]+/.exec(lab.model.codexConfig);
    const passOn = (incoming, response) =>
      incoming.pipe(
        request(plain + incoming.url, { method: incoming.method }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ),
      );
    const { file, tls } = certificateFor(lab, 'models.company.test');
    const provider = await serve(t, '127.0.0.1', { tls, answer: passOn });
    const proxy = await companyProxy(t, { 'models.company.test:443': provider.port });
    lab.write(
      join(lab.env.CODEX_HOME, 'config.toml'),
      lab.model.codexConfig.replace(plain, 'https://models.company.test'),
    );
    Object.assign(lab.env, { https_proxy: proxy.url, SSL_CERT_FILE: file });
    lab.plan();

    const run = assertFields(await lab.run(), { reason: 'executor_stopped' });

    const [seen] = lab.turns('executor')[0].outputs;
    assert.match(seen, /403/);
    assert.doesNotMatch(seen, new RegExp(`${DECOY}|agent:\\w+@`));
    assert.match(run.detail, /no network\. The sandbox kept it from models\.company\.test\..*"allow"/);
  },
);
