import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { secretPrints } from '../../dist/src/base/known-secrets.js';
import { addedSecrets, addedTokens } from '../../dist/src/system/git/added-secrets.js';
import { needs } from '../support/needs.js';
import { openScratchRepository } from '../support/repository.js';

const VALUE = 'private-platypus-7';
const PRINTS = secretPrints({ env: { SMTP_PASSWORD: VALUE, AUTH_URL: 'https://auth.shop.test' } });
const token = (letter) => `ghp_${`${letter}1B2`.repeat(9)}`;
const placesOf = (found) => found.map(({ path, line }) => [path, line]);

test('a secret is found in any file and in any name', async (t) => {
  const { root, repository, start, commit } = await openScratchRepository(t);
  const WINDOW = 4 * 1024 * 1024;
  symlinkSync(VALUE, join(root, 'link'));
  const change = commit({
    '.gitattributes': '* -diff\n',
    'a.bin': Buffer.concat([Buffer.from([0, 255, 1]), Buffer.from(VALUE), Buffer.from([0])]),
    'empty.txt': '',
    'harmless.md': `https://auth.shop.test and ${VALUE.slice(0, -1)}`,
    'huge.txt': `${'.\n'.repeat(WINDOW / 2 - 4)}${VALUE}`,
    'huger.txt': `${'.\n'.repeat(WINDOW + 5)}${VALUE}`,
    [`notes/${VALUE}.md`]: 'Nothing.',
    'twin-1.js': `\n// ${VALUE} ${VALUE}\n`,
    'twin-2.js': `\n// ${VALUE} ${VALUE}\n`,
    'wide.txt': Buffer.from(`\ufeff${VALUE}`, 'utf16le'),
  });

  assert.deepEqual(placesOf(await addedSecrets(repository, [start], change, PRINTS)), [
    ['a.bin', 1],
    ['huge.txt', WINDOW / 2 - 3],
    ['huger.txt', WINDOW + 6],
    ['link', 1],
    [`notes/${VALUE}.md`, null],
    ['twin-1.js', 2],
    ['twin-2.js', 2],
    ['wide.txt', 1],
  ]);
});

test('a value that the base has anywhere is not added, and one that only its history has is', async (t) => {
  const { repository, git, commit } = await openScratchRepository(t);
  const withDefault = commit({ '.env.example': `SMTP_PASSWORD=${VALUE}\n` });
  const repeated = commit({ 'compose.yml': `password: ${VALUE}\n` });
  git('rm', '-q', '.env.example', 'compose.yml');
  const removed = commit({});
  const again = commit({ 'mail.js': VALUE });
  const added = async (from, to) => placesOf(await addedSecrets(repository, [from], to, PRINTS));

  assert.deepEqual(await added(withDefault, repeated), []);
  assert.deepEqual(await added(repeated, removed), []);
  assert.deepEqual(await added(removed, again), [['mail.js', 1]]);
});

test('a secret is found behind a pointer of Git LFS', needs('git-lfs'), async (t) => {
  const { repository, git, commit } = await openScratchRepository(t);
  git('lfs', 'install', '--local');
  const base = commit({ '.gitattributes': '*.dump filter=lfs -text\n' });
  const change = commit({ 'data.dump': `rows\n${VALUE}\n` });

  assert.doesNotMatch(git('show', 'HEAD:data.dump'), /platypus/);
  assert.deepEqual(placesOf(await addedSecrets(repository, [base], change, PRINTS)), [['data.dump', 2]]);
});

test('a token is new unless one of the known commits has it', async (t) => {
  const { repository, git, commit } = await openScratchRepository(t);
  const base = commit({ 'old.js': `${token('a')}\n` });
  const pushed = commit({ 'pushed.js': `${token('b')}\n` });
  git('reset', '-q', '--hard', base);
  git('mv', 'old.js', 'moved.js');
  const change = commit({ 'new.js': `${token('b')}\n${token('c')}\nredis://app:hunter@cache\n` });

  const found = await addedTokens(repository, [base, pushed], change);

  assert.deepEqual(
    found.map(({ path, line, print }) => [path, line, print.type]),
    [
      ['new.js', 2, 'GitHub token'],
      ['new.js', 3, 'password in a URL'],
    ],
  );
});
