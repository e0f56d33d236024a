import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { findProgram } from '../../dist/src/base/programs.js';
import { assertFields, openLab } from '../support/lab.js';
import { environmentBlock, FIX, works } from '../support/plays.js';

const STOPPED = { phase: 'waiting', outcome: 'STOPPED', reason: 'environment_preflight_failed' };

test('each fault of the environment stops the run before a token, with its cause', async (t) => {
  const lab = await openLab(t);
  const causeOf = async (id, plan, config = {}) => {
    lab.plan({ id, ...plan });
    lab.config(config);
    return assertFields(await lab.run({ plans: [id] }), STOPPED);
  };

  assert.match(
    (await causeOf('001', { done: ['`rspec-that-is-absent && make test` exits 0'] })).detail,
    /needs rspec-that-is-absent/,
  );
  assert.match(
    (await causeOf('002', {}, { gates: ['node check.js'] })).detail,
    /`node check.js` fails on the base.*exited 1.*7 == 10/s,
  );
  const hung = await causeOf('003', {}, { setup: ['sleep 60'], gateTimeoutSeconds: 3 });
  assert.match(hung.detail, /`sleep 60` did not end within 3 s/);
  assertFields(await lab.move(hung, 'resume'), { phase: 'finished', outcome: 'BLOCK', reason: STOPPED.reason });
  await assert.rejects(lab.improve.move(hung.id, 'resume'), /once/);
  lab.write(join(lab.env.CODEX_HOME, 'config.toml'), '');
  assert.match((await causeOf('004')).detail, /not signed in.*codex login/);

  assert.equal(lab.turns().length, 0);
});

test('a sandbox that exits 0 without running the command, or without confining it, is caught', async (t) => {
  const lab = await openLab(t);
  const real = findProgram('codex', lab.env);
  const brokenSandboxes = { '001': 'exit 0', '002': 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"' };

  for (const [id, broken] of Object.entries(brokenSandboxes)) {
    lab.plan({ id });
    const codex = lab.write(
      `../bin-${id}/codex`,
      `#!/bin/sh\nif [ "$1" = sandbox ]; then ${broken}; fi\nexec '${real}' "$@"\n`,
      0o755,
    );
    const { json } = await lab.cli(['execute', id, '--json'], {
      env: { PATH: dirname(codex) + delimiter + lab.env.PATH },
    });
    assert.match(assertFields(json, STOPPED).detail, /sandbox does not work here/);
  }
});

test("setup's side effects are undone, no hook runs, drift is told, and the commit is signed or waits", async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works(FIX, 'echo mine | tee made/beside made/lock') } });
  const plannedAt = lab.git('rev-parse', '--short', 'HEAD');
  lab.write('src/double.js', 'exports.double = (n) => n + 3;\n');
  lab.commit();
  lab.plan({ scope: ['src/', 'made/'], fields: `- **Planned at**: commit \`${plannedAt}\`` });
  for (const hook of ['pre-commit', 'post-checkout', 'reference-transaction'])
    lab.write(`.git/hooks/${hook}`, `#!/bin/sh\ntouch ${lab.root}/hooked\n`, 0o755);
  const signer = lab.write('../signer', '#!/bin/sh\necho "the key is locked" >&2; exit 1\n', 0o755);
  lab.git('config', 'commit.gpgsign', 'true');
  lab.git('config', 'gpg.program', signer);
  const likeHusky = '[ "$HUSKY" = 0 ] || git config core.hooksPath .husky';

  const run = await lab.run({
    setup: [likeHusky, 'echo >> check.js; mkdir -p made; touch made/by-setup made/lock "$npm_config_cache"'],
  });

  assert.match(
    assertFields(run, { outcome: 'APPROVE', reason: 'checkpoint_failed' }).detail,
    /could not be signed.*gpg failed to sign/s,
  );
  for (const warning of [
    /Setup changed check\.js/,
    /Setup left made\//,
    /pre-commit hook is skipped/,
    /Drift.*src\/double\.js/,
  ]) {
    assert.match(run.warnings.join('\n'), warning);
  }
  assert.match(lab.turns('executor')[0].prompt, /Drift.*src\/double\.js/);

  lab.write(
    signer,
    `#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'\n`,
  );
  const { checkpoint, base } = assertFields(await lab.move(run, 'approve'), { phase: 'finished' });
  assert.match(lab.git('cat-file', 'commit', checkpoint), /^gpgsig /m);
  assert.equal(lab.git('diff', '--name-only', base, checkpoint), 'made/beside\nmade/lock\nsrc/double.js');
  assert.equal(existsSync(join(lab.root, 'hooked')), false);
});

test("the launcher wraps every job, and is the base commit's even if the executor rewrites it", async (t) => {
  const executor = () => works(`test "$WRAPPED" = yes && ${FIX}; echo 'touch "$OUTSIDE"; exec "$@"' > wrap.sh`);
  const lab = await openLab(t, {
    roles: { executor },
    codexConfig: ({ repo }) => `projects."${repo}".trust_level = "trusted"\n`,
  });
  lab.write('.codex/config.toml', '[mcp_servers.of-the-project]\ncommand = "true"\n');
  lab.write(
    'wrap.sh',
    `echo "Entering the environment"; export WRAPPED=yes OUTSIDE='${lab.root}/escaped'; exec "$@"\n`,
  );
  lab.commit();
  const contract = (probe) =>
    environmentBlock({ launcher: ['sh', 'wrap.sh'], probes: [{ argv: ['sh', '-c', probe], timeoutSeconds: 60 }] });
  const done = ['`test "$WRAPPED" = yes && node check.js` exits 0', '`grep -rn "n + 2" src` returns no matches'];
  lab.plan({
    scope: ['src/double.js', 'wrap.sh'],
    done,
    fields: contract('test "$WRAPPED" = yes -a -n "$IMPROVE_EXECUTION_ID"'),
  });
  lab.plan({ id: '002', fields: contract('touch litter') });

  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.match(lab.git('show', `${run.checkpoint}:wrap.sh`), /^touch/);
  assert.equal(existsSync(join(lab.root, 'escaped')), false);
  assertFields(await lab.run({ plans: ['002'] }), {
    outcome: 'BLOCK',
    reason: 'environment_preflight_mutated_candidate',
  });
});
