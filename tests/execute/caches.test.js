import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, gatesBlock, planOf, works } from '../support/plays.js';

/** A package manager in small: it downloads what its cache lacks, and notes that cache in what it installs. */
const INSTALL = `for name in $(cat packages.txt); do
  test -e "$XDG_CACHE_HOME/$name" || { mkdir -p "$XDG_CACHE_HOME" && curl -sf "$REGISTRY/$name" -o "$XDG_CACHE_HOME/$name"; }
  mkdir -p node_modules && cp "$XDG_CACHE_HOME/$name" node_modules/
done
echo "storeDir: $PNPM_HOME" > node_modules/.modules.yaml
`;

test("only setup on the user's own commit fills the cache that later runs trust", async (t) => {
  const downloads = [];
  const registry = createServer(({ url }, response) =>
    response.end(`genuine ${downloads.push(url.slice(1)) && url}\n`),
  );
  await once(registry.listen(0, '127.0.0.1'), 'listening');
  t.after(() => registry.close().closeAllConnections());
  const spoil = (who) => `echo by ${who} > "$XDG_CACHE_HOME/left"; touch "$XDG_CACHE_HOME/planted"`;
  const plays = {
    '001': works(
      FIX,
      spoil('the executor'),
      `echo '${spoil('a candidate')}' >> install.sh; echo right >> packages.txt`,
    ),
    '002': works(FIX, 'cat node_modules/left; ls "$XDG_CACHE_HOME"'),
  };
  const lab = await openLab(t, {
    roles: { executor: (turn) => plays[planOf(turn)] },
    env: { REGISTRY: `http://127.0.0.1:${registry.address().port}` },
  });
  lab.write('install.sh', INSTALL);
  lab.write('packages.txt', 'left\n');
  lab.config({ setup: ['sh install.sh'], allow: { hosts: [`localhost:${registry.address().port}`] } });
  lab.commit();
  const isGenuine = { run: 'grep -q genuine node_modules/left' };
  const spoils = { run: spoil('a gate') };

  const scope = ['src/', 'install.sh', 'packages.txt'];
  const first = await lab.run({ plans: [lab.plan({ scope, fields: gatesBlock(isGenuine, spoils) })] });
  assert.deepEqual([first.outcome, first.rounds.length, downloads], ['APPROVE', 1, ['left', 'right']]);

  const isUntouched = { run: 'test "$(ls "$XDG_CACHE_HOME")" = left' };
  const second = await lab.run({ plans: [lab.plan({ id: '002', fields: gatesBlock(isGenuine, isUntouched) })] });
  assert.deepEqual([second.outcome, second.rounds.length, downloads], ['APPROVE', 1, ['left', 'right']]);
  assertFields(second.rounds[0].gates[1], { passed: true, onBase: 'passed' });
  assert.match(lab.turns('executor')[1].outputs[1], /genuine \/left\nleft\n$/);

  const left = [join(second.worktree, 'node_modules'), join(lab.env.IMPROVE_HOME, 'runs', second.id, 'cache')];
  assert.deepEqual(left.filter(existsSync), [], 'an install that needs the cache goes with it');
});
