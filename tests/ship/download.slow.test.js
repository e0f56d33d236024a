import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { sha256 } from '../../dist/src/base/ids.js';
import { findProgram } from '../../dist/src/base/programs.js';
import { ensureTemporal, findTemporal } from '../../dist/src/system/server/binary.js';
import { removeFolder, scratchFolder } from '../support/scratch.js';

const NAME = `temporal_cli_1.7.0_${process.platform}_${{ x64: 'amd64', arm64: 'arm64' }[process.arch]}.tar.gz`;

test('the official release is fetched once, and only if it matches its checksum', async (t) => {
  const root = scratchFolder();
  writeFileSync(join(root, 'temporal'), '#!/bin/sh\necho from the mirror\n', { mode: 0o755 });
  const archive = execFileSync('tar', ['-czf', '-', '-C', root, 'temporal']);
  const files = new Map([[`/v1.7.0/${NAME}`, archive]]);
  let downloads = 0;
  const mirror = createServer(({ url }, response) => {
    if (url.endsWith(NAME)) downloads++;
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  });
  await once(mirror.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    mirror.close().closeAllConnections();
    removeFolder(root);
  });
  // A PATH with neither Temporal nor conda on it.
  const PATH = join(root, 'bin');
  mkdirSync(PATH);
  for (const name of ['tar', 'gzip']) symlinkSync(findProgram(name, process.env), join(PATH, name));
  const IMPROVE_TEMPORAL_MIRROR = `http://127.0.0.1:${mirror.address().port}`;
  const env = { PATH, XDG_CACHE_HOME: join(root, 'cache'), IMPROVE_TEMPORAL_MIRROR };

  await assert.rejects(ensureTemporal(env), { name: 'Refusal', message: /checksums.txt: HTTP 404.*on PATH/ });

  files.set('/v1.7.0/checksums.txt', `${sha256('other bytes')}  ${NAME}\n${sha256(archive)}  another.tar.gz\n`);
  await assert.rejects(ensureTemporal(env), { name: 'Refusal', message: /does not match its checksum/ });
  assert.equal(findTemporal(env), null);

  files.set('/v1.7.0/checksums.txt', `${sha256(archive)}  ${NAME}\r\n`);
  downloads = 0;
  const [binary, same] = await Promise.all([ensureTemporal(env), ensureTemporal(env)]);

  assert.equal(execFileSync(binary, { encoding: 'utf8' }), 'from the mirror\n');
  assert.deepEqual([same, downloads], [binary, 1]);
});
