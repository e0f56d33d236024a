// What real toolchains turned out to need, checked without them.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { cacheVariables, linkUserFiles } from '../../dist/src/engine/sandbox/cache-variables.js';
import { packageSettings, proxyIn } from '../../dist/src/engine/sandbox/package-settings.js';
import { folderFor } from '../support/scratch.js';

function homeWith(t, files) {
  const home = folderFor(t);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text, { mode: 0o755 });
  }
  return home;
}

test("a company's proxy is found in Maven's and Gradle's settings", () => {
  const maven = `<proxies>
    <!-- <proxy><host>sample.test</host></proxy> -->
    <proxy><active>false</active><host>old.test</host></proxy>
    <proxy><host>proxy.test</host><port>3128</port><username>me</username><password>p@ss</password></proxy>
  </proxies>`;
  const gradle = 'systemProp.https.proxyHost=proxy.test\r\nsystemProp.https.proxyPort = 3128\r\n';

  assert.equal(proxyIn([{ text: maven }]), 'http://me:p%40ss@proxy.test:3128');
  assert.equal(proxyIn([{ text: gradle }]), 'http://proxy.test:3128');
  assert.equal(proxyIn([{ text: '<proxies/>\n#systemProp.https.proxyHost=proxy.test' }]), undefined);
});

test('Node 22 does not warn of the proxy, and an older Node gets no option that it refuses', (t) => {
  const optionsFor = (major) => {
    const home = homeWith(t, {
      'node/bin/node': '',
      'node/include/node/node_version.h': `#define NODE_MAJOR_VERSION ${major}\n`,
    });
    const env = { HOME: home, PATH: join(home, 'node/bin'), NODE_OPTIONS: '--enable-source-maps' };
    return { ...env, ...cacheVariables(env, { root: home, commonDir: home }, '/cache') }.NODE_OPTIONS;
  };

  assert.equal(optionsFor(22), '--enable-source-maps --disable-warning=UNDICI-EHPA');
  assert.equal(optionsFor(18), '--enable-source-maps');
});

test("Cargo builds in the pass's own folder if the user has one target folder for all projects", (t) => {
  const plain = homeWith(t, {});
  const sharing = homeWith(t, { '.cargo/config.toml': '[build]\ntarget-dir = "/builds"\n' });
  const targetFor = (env) => cacheVariables(env, { root: plain, commonDir: plain }, '/cache').CARGO_TARGET_DIR;

  assert.equal(targetFor({ HOME: sharing }), '/cache/tmp/cargo-target');
  assert.equal(targetFor({ HOME: plain, CARGO_TARGET_DIR: '/builds' }), '/cache/tmp/cargo-target');
  assert.equal(targetFor({ HOME: plain }), undefined);
});

test("Corepack starts from the user's default versions, and changes only a copy", (t) => {
  const path = '.cache/node/corepack/lastKnownGood.json';
  const env = { HOME: homeWith(t, { [path]: '{"pnpm":"9.15.0"}' }) };
  const cache = folderFor(t);
  const copy = join(cacheVariables(env, { root: cache, commonDir: cache }, cache).COREPACK_HOME, 'lastKnownGood.json');

  linkUserFiles(env, cache);
  assert.equal(readFileSync(copy, 'utf8'), '{"pnpm":"9.15.0"}');
  writeFileSync(copy, '{}');
  assert.equal(readFileSync(join(env.HOME, path), 'utf8'), '{"pnpm":"9.15.0"}');
});

test("nothing of the user's is written through a link that a command left in the cache", (t) => {
  const env = { HOME: homeWith(t, { '.cache/node/corepack/lastKnownGood.json': '{}', '.cargo/config.toml': '' }) };
  const [cache, elsewhere] = [folderFor(t), folderFor(t)];
  for (const name of ['corepack', 'cargo']) symlinkSync(elsewhere, join(cache, name));

  linkUserFiles(env, cache);

  assert.deepEqual(readdirSync(elsewhere), []);
});

test('a token is taken out of settings that were saved as UTF-16', (t) => {
  const npmrc = Buffer.from('\uFEFFfund=false\r\n_authToken=made-up\r\n', 'utf16le');
  const home = homeWith(t, { '.npmrc': npmrc });

  assert.equal(packageSettings({ HOME: home }).find(({ path }) => path.startsWith(home)).clean, 'fund=false\n');
});
