// Ways in which the user's own checkout or shell could make a wrong change pass.
import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, gatesBlock, works } from '../support/plays.js';

test("gates see the whole candidate, whatever the user's checkout and shell hold", async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works(FIX, 'echo echo new > tools/which-one') } });
  lab.write('tools/which-one', 'echo old\n', 0o755);
  lab.write('far/away.txt', 'outside the cone\n');
  lab.commit();
  lab.git('sparse-checkout', 'set', 'src', 'tools');
  lab.write('.env', 'only here');
  symlinkSync(lab.repo, join(lab.root, 'link'));
  Object.assign(lab.env, {
    PATH: [join(lab.root, 'link/tools'), lab.env.PATH].join(delimiter),
    NODE_PATH: `/nowhere${delimiter}${lab.repo}/src`,
    VIRTUAL_ENV: join(lab.repo, '.venv'),
    SETTINGS_FILE: join(lab.repo, '.env'),
  });
  const gates = [
    { run: 'cat far/away.txt' },
    { run: 'which-one', expect: { prints: 'new' } },
    { run: `node -p "require('double').double(5)"`, expect: { prints: '10' } },
    { run: 'test "$VIRTUAL_ENV" = "$PWD/.venv" && test -f "$SETTINGS_FILE"' },
  ];
  lab.plan({ scope: ['src/', 'tools/'], fields: gatesBlock(...gates) });

  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.match(run.warnings.join(), /points into your checkout: VIRTUAL_ENV \(.venv\)\./);
  assert.throws(() => lab.read('far/away.txt'), /ENOENT/);

  lab.env.VIRTUAL_ENV = join(lab.root, 'venv');
  lab.write('../venv/lib/python3.12/site-packages/app.pth', `${lab.repo}/src\n`);
  const stopped = assertFields(await lab.run({ again: true }), { reason: 'environment_preflight_failed' });
  assert.match(stopped.detail, /app.pth loads Python code from your own checkout/);
});

test('a file under a required filter is not committed without it, even if the change drops the attribute', async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works(FIX, 'echo blue > vault/new; : > .gitattributes') } });
  for (const [key, value] of Object.entries({ clean: 'base64', smudge: 'base64 -d', required: 'yes' }))
    lab.git('config', `filter.seal.${key}`, value);
  lab.write('.gitattributes', 'vault/** filter=seal\n');
  lab.write('vault/old', 'red\n');
  lab.commit();
  lab.plan({ scope: ['src/', 'vault/', '.gitattributes'] });

  const run = assertFields(await lab.run(), { outcome: 'BLOCK', cause: 'scope' });

  assert.match(run.detail, /^vault\/new must pass the git filter "seal"/);
});
