import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { copyEntries, listEntries } from '../../dist/src/base/copy-entries.js';
import { isInside, outermost } from '../../dist/src/base/files.js';
import { ownCommitFor } from '../../dist/src/engine/own-commit.js';
import { withoutCredentials } from '../../dist/src/engine/sandbox/package-settings.js';
import { registryHosts } from '../../dist/src/engine/sandbox/registries.js';
import { withInputs } from '../../dist/src/features/setup/inputs.js';
import { writeShell } from '../../dist/src/system/agents/claude/shell.js';
import { openRepository } from '../../dist/src/system/git/repository.js';
import { parseHostRule, ruleFor } from '../../dist/src/system/network/hosts.js';
import { accessOf, resolveSettings } from '../../dist/src/system/store/settings.js';
import { openLab } from '../support/lab.js';
import { folderFor } from '../support/scratch.js';

const SEEDED = { seed: 19, numRuns: 200 };
const allows = (rule, host, port = 443) => !!ruleFor([parseHostRule(rule)], host, port);

test('a rule opens its host, and no name that only looks like it', () => {
  const cases = [
    ['example.com', 'EXAMPLE.com.', true],
    ['example.com', 'www.example.com', false],
    ['*.example.com', 'a.b.example.com', true],
    ['*.example.com', 'example.com', false],
    ['**.example.com', 'example.com', true],
    ['example.com:8443', 'example.com', false],
    ['[2001:db8::1]:443', '[2001:db8::1]', true],
    ['2001:db8::1', '[2001:db8::1]', true],
    ...['localhost', 'a.localhost', '127.0.0.9', '0.0.0.0', '[::1]', '[::ffff:7f00:1]'].map((host) => [
      '*',
      host,
      false,
    ]),
  ];
  for (const [rule, host, expected] of cases) assert.equal(allows(rule, host), expected, `${rule} ${host}`);

  const label = fc.stringMatching(/^[a-z0-9]{1,8}$/);
  const lookalikes = fc.property(fc.domain(), label, fc.constantFrom('', '*.', '**.'), (domain, word, stars) =>
    [word + domain, `${domain}.${word}-x`, `${domain}${word}`].every((host) => !allows(stars + domain, host)),
  );
  fc.assert(lookalikes, SEEDED);
});

const SETTINGS = {
  '.npmrc': [
    [
      'registry=https://me:SECRET@npm.test/',
      '//npm.test/:_authToken = "SECRET"',
      '_auth=SECRET',
      '; was SECRET',
      'save-exact=true',
    ],
    ['registry=https://npm.test/', 'save-exact=true'],
  ],
  '.yarnrc': [['"//npm.test/:_authToken" "SECRET"', 'registry "https://npm.test"'], ['registry "https://npm.test"']],
  '.yarnrc.yml': [
    ['npmScopes:', '  shop:', '    npmAuthToken: SECRET', '    npmRegistryServer: "https://auth.npm.test"'],
    ['npmScopes:', '  shop:', '    npmRegistryServer: "https://auth.npm.test"'],
  ],
  'pip.conf': [
    ['[global]', 'index-url = https://SECRET@pypi.test/simple', 'proxy = http://me:SECRET@proxy.test'],
    ['[global]', 'index-url = https://pypi.test/simple'],
  ],
  'config.toml': [
    ['[registries.shop]', 'index = "sparse+https://crates.test/"', 'token = "SECRET"', 'other = { token = "SECRET" }'],
    ['[registries.shop]', 'index = "sparse+https://crates.test/"'],
  ],
  env: [['GOPROXY=https://me:SECRET@go.test,direct'], ['GOPROXY=https://go.test,direct']],
  'init.gradle': [
    ['credentials {', "  password 'SECRET'", '  setPassword("SECRET")', '}'],
    ['credentials {', '}'],
  ],
  'gradle.properties': [
    [
      'org.gradle.jvmargs=-Xmx2g',
      'nexusPw = SECRET',
      'signing.key=a\\',
      'SECRET',
      'systemProp.https.proxyPassword=SECRET',
    ],
    ['org.gradle.jvmargs=-Xmx2g', 'nexusPw=', 'signing.key='],
  ],
  'settings.xml': [
    [
      '<settings><servers><server><id>a</id><value>SECRET</value></server></servers><!-- SECRET -->',
      '<gpg.passphrase>SECRET</gpg.passphrase><url>https://maven.test</url></settings>',
    ],
    ['<settings>', '<url>https://maven.test</url></settings>'],
  ],
};

test("a package manager's settings lose their credentials and keep the rest, however they were saved", () => {
  const secrets = fc.stringMatching(/^[A-Za-z0-9_+=.-]{12,30}$/);
  const saved = fc.record({
    secret: secrets,
    end: fc.constantFrom('\n', '\r\n'),
    start: fc.constantFrom('', '\uFEFF'),
  });
  for (const [name, [lines, expected]] of Object.entries(SETTINGS)) {
    const keepsTheRest = fc.property(saved, ({ secret, end, start }) => {
      const clean = withoutCredentials(name, start + lines.join(end).replaceAll('SECRET', secret) + end);
      assert.deepEqual(clean.trim().split(/\r?\n/), expected);
    });
    fc.assert(keepsTheRest, { ...SEEDED, numRuns: 30 });
  }
});

test('registries are those that lockfiles and settings fetch from, and never a code host or a home page', async (t) => {
  const lab = await openLab(t);
  const packages = {
    a: { resolved: 'https://npm.shop.test/a.tgz', funding: { url: 'https://fund.test/a' } },
    b: { resolved: 'https://github.com/shop/b/archive/1.tgz' },
    c: { resolved: 'git+https://git.shop.test/c.git#1' },
  };
  lab.write('web/package-lock.json', JSON.stringify({ packages }, null, 2));
  lab.write('uv.lock', 'source = { registry = "https://pypi.shop.test:8443/simple" }\r\n');
  lab.write('Gemfile.lock', 'GIT\n  remote: https://git.shop.test/d.git\nGEM\n  remote: http://gems.shop.test/\n');
  lab.write('pnpm-lock.yaml', '    deprecated: See https://blog.test/why\n');
  const repository = await openRepository(lab.repo, lab.env);
  const settings = [{ clean: 'init-author-url=https://me.test\n@shop:registry=https://scoped.test/\n' }];
  const env = { GOPROXY: 'https://go.test|https://go2.test,direct', DOCKER_REGISTRY: 'https://images.test' };

  const hosts = await registryHosts(repository, lab.commit(), settings, env);

  const named = ['gems.shop.test:443', 'gems.shop.test:80', 'go.test:443', 'go2.test:443', 'npm.shop.test:443'];
  assert.deepEqual(hosts.filter((host) => /\.test:|^github/.test(host)).sort(), [
    ...named,
    'pypi.shop.test:8443',
    'scoped.test:443',
  ]);
  assert.ok(hosts.includes('registry.npmjs.org:443'));
});

test("the user's own commit is one that they named or have, and holds no checkpoint that they have not taken", async (t) => {
  const lab = await openLab(t);
  const repository = await openRepository(lab.repo, lab.env);
  const head = lab.git('rev-parse', 'HEAD');
  const on = (parent, message) => lab.git('commit-tree', '-p', parent, '-m', message, 'HEAD^{tree}');
  const release = on(head, 'Release');
  const checkpoint = on(head, 'Work\n\nImprove-Run: 001-task-abcd');
  for (const ref of ['heads', 'remotes/origin']) lab.git('update-ref', `refs/${ref}/improve/001-task-abcd`, checkpoint);
  const own = (base, options) => ownCommitFor(repository, base, options);

  assert.deepEqual([await own(release), await own(release, { isNamed: false })], [release, head]);
  assert.deepEqual([await own(checkpoint), await own(on(checkpoint, 'Merge'))], [head, head]);
  lab.git('update-ref', 'refs/remotes/origin/trunk', checkpoint);
  assert.equal(await own(checkpoint), checkpoint);
});

test('an open network that an earlier release stored counts only if the settings still ask for it', async (t) => {
  const lab = await openLab(t);
  const stored = (network) => ({ ...resolveSettings(lab.repo, lab.env), allow: undefined, network });
  const networkOf = (settings) => accessOf(settings, lab.repo, lab.env).network;
  const chosen = { ...stored(true), allow: { hosts: [], paths: [] } };

  assert.deepEqual([stored(true), stored(false), stored(['a.test']), chosen].map(networkOf), [
    null,
    false,
    ['a.test'],
    true,
  ]);
  lab.config({ network: true });
  assert.equal(networkOf(stored(true)), true);
});

test('what cannot be allowed as it is written is refused, with what to write', async (t) => {
  const lab = await openLab(t);
  const cases = [
    [{ allow: { hosts: ['localhost'] } }, /one port of this machine.*localhost:5432/],
    [{ allow: { hosts: ['https://example.com/npm'] } }, /no "https:\/\/" and no path/],
    [{ allow: { paths: ['../data'] } }, /begins with \/ or ~\//],
    [{ setup: [{ run: 'npm ci', input: [] }] }, /input/],
  ];
  for (const [settings, message] of cases) {
    lab.config(settings);
    assert.throws(() => resolveSettings(lab.repo, lab.env), message);
  }
});

test('init names the inputs of an install, unless that builds the project', async (t) => {
  const lab = await openLab(t);
  const repository = await openRepository(lab.repo, lab.env);
  const keptWith = async (files) => {
    for (const [path, text] of Object.entries(files)) lab.write(path, text);
    lab.commit();
    return (await withInputs(repository, ['npm ci', 'uv sync --frozen', 'make deps'])).flatMap(({ run }) => run ?? []);
  };

  assert.deepEqual(await keptWith({ 'package.json': '{"scripts": {"prepare": "husky"}}' }), [
    'npm ci',
    'uv sync --frozen',
  ]);
  assert.deepEqual(await keptWith({ 'web/package.json': '{"scripts": {"prepare": "husky && tsc"}}' }), [
    'uv sync --frozen',
  ]);
  assert.deepEqual(await keptWith({ 'setup.py': '' }), []);
});

test('an install is put back whole, and never through a link that a candidate has in its place', async (t) => {
  const [from, to, elsewhere] = ['from', 'to', 'elsewhere'].map((name) =>
    mkdirSync(join(folderFor(t), name), { recursive: true }),
  );
  mkdirSync(join(from, 'web/packages/empty'), { recursive: true });
  writeFileSync(join(from, 'web/packages/index.js'), 'installed');
  symlinkSync('/usr/bin/env', join(from, 'web/packages/python'));
  symlinkSync(elsewhere, join(to, 'web'));

  await copyEntries(from, to, [...(await listEntries(from, ['web/packages'])).keys()]);

  assert.deepEqual(readdirSync(elsewhere), []);
  assert.deepEqual(readdirSync(join(to, 'web/packages')), ['empty', 'index.js', 'python']);
  assert.deepEqual(
    [readFileSync(join(to, 'web/packages/index.js'), 'utf8'), readlinkSync(join(to, 'web/packages/python'))],
    ['installed', '/usr/bin/env'],
  );
});

test('the outermost paths cover all, and none covers another', () => {
  const path = fc.array(fc.constantFrom('a', 'ab', 'b'), { maxLength: 4 }).map((names) => `/${names.join('/')}`);
  const coversOnce = fc.property(fc.array(path), (paths) =>
    paths.every((one) => outermost(paths).filter((folder) => isInside(folder, one)).length === 1),
  );
  fc.assert(coversOnce, SEEDED);
});

test("Claude Code's commands get only the named variables, and none runs in another shell", (t) => {
  const env = { PATH: process.env.PATH, KEPT: "it's $(so)", ADDED: 'by Claude Code' };
  const { SHELL, CLAUDE_CODE_SHELL_PREFIX: guard } = writeShell(folderFor(t), [], { PATH: '', KEPT: '', GONE: '' });
  const command = `${guard} 'echo "$KEPT|$ADDED|\${GONE-unset}" && pwd -P >| /nowhere/cwd'`;
  const run = (shell) => execFileSync(shell, ['-c', '-l', command], { env, encoding: 'utf8', stdio: 'pipe' });

  assert.equal(run(SHELL), "it's $(so)||unset\n");
  assert.throws(() => run('/bin/bash'), /not in the sandbox/);
});
