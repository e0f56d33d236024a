import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkScope, inScope, scopesOverlap } from '../../dist/src/plan/scope.js';
import { bullets, fence, planWith, table } from './support.js';

const scoped = (inside, outside = [], more = {}) =>
  planWith({ Scope: `**In scope**:\n${bullets(...inside)}\n\n**Out of scope**:\n${bullets(...outside)}`, ...more });

function verdict(plan, path, ...others) {
  const { outOfScope, undecided } = checkScope(plan, [path, ...others]);
  if (outOfScope.includes(path)) return 'fails';
  return undecided.includes(path) ? 'undecided' : 'allowed';
}

const BULLETS = [
  ['`src/a.ts:10-20`', { 'src/a.ts': 'allowed', 'src/a.tsx': 'fails' }],
  ['`./docs/`', { 'docs/x/y.md': 'allowed', 'docs2/y.md': 'fails' }],
  ['`lib/{a,b}.js`', { 'lib/b.js': 'allowed', 'lib/c.js': 'fails' }],
  ['`lib/{a.js (new), b.js}`', { 'lib/a.js': 'allowed', 'lib/b.js': 'allowed', 'lib/c.js': 'fails' }],
  ['`app/(shop)/[id]/*.tsx`', { 'app/(shop)/[id]/page.tsx': 'allowed', 'app/shop/i/page.tsx': 'fails' }],
  ['`src/**/*.css`', { 'src/a.css': 'allowed', 'src/x/.y/a.css': 'allowed', 'src/a.js': 'fails' }],
  ['`*_test.go`', { 'pkg/a_test.go': 'allowed', 'pkg/a.go': 'fails' }],
  ['`db/<timestamp>_retry.sql` (create)', { 'db/2026_retry.sql': 'allowed', 'db/2026_other.sql': 'fails' }],
  ['`docs/Guía de uso.md`', { 'docs/Guía de uso.md': 'allowed' }],
  ['`src/ui/Modal.tsx`, `Toast.tsx`, `README.md`', { 'src/ui/Toast.tsx': 'allowed', 'src/ui/README.md': 'undecided' }],
  ['`sounds/win.opus`, `lose.opus`', { 'sounds/lose.opus': 'allowed', 'sounds/draw.opus': 'fails' }],
  ['Rename `old/a.py` → `new/a.py`', { 'old/a.py': 'allowed', 'new/a.py': 'allowed' }],
  ['Delete: `Makefile`, `.envrc`', { Makefile: 'allowed', '.envrc': 'allowed' }],
  ['src/plain.rs (no backticks)', { 'src/plain.rs': 'allowed', 'src/other.rs': 'fails' }],
  ['`src/a.ts`（创建）', { 'src/a.ts': 'allowed' }],
  ['`src/a.ts` and its tests', { 'src/a.test.ts': 'undecided' }],
  ['`src/a.ts` — copy the style of `src/b.ts`', { 'src/b.ts': 'undecided', 'src/c.ts': 'fails' }],
  ['`lib/types.py`', { 'src/core/lib/types.py': 'undecided' }],
  [
    '`web/package.json`',
    { 'pnpm-lock.yaml': 'allowed', 'web/yarn.lock': 'allowed', 'api/yarn.lock': 'fails', 'go.sum': 'fails' },
  ],
];

for (const [bullet, verdicts] of BULLETS) {
  test(`in scope: ${bullet}`, () => {
    for (const [path, expected] of Object.entries(verdicts))
      assert.equal(verdict(scoped([bullet]), path), expected, path);
  });
}

test('"In" and "Out" may share a line', () => {
  const { scope } = planWith({ Scope: '**In**: `src/a.ts`. **Out**: `lib/`.' });
  assert.deepEqual([scope.in, scope.out], [['src/a.ts'], ['lib/']]);
});

test('symbols, routes and packages are not paths', () => {
  assert.deepEqual(scoped(['`src/a.ts`: `send()`, `Queue.push`, `/api/up`, `@acme/ui`, `--fast`']).scope.in, [
    'src/a.ts',
  ]);
});

test('in scope wins, except over a narrower exclusion', () => {
  const plan = scoped(
    ['`src/`', '`test/a.js`'],
    ['`src/legacy/` — frozen', 'Anything under `test/`', 'The other exports of `src/a.js`'],
  );
  const verdicts = ['src/a.js', 'src/legacy/x.js', 'test/a.js', 'test/b.js'].map((path) => verdict(plan, path));
  assert.deepEqual(verdicts, ['allowed', 'fails', 'allowed', 'fails']);
});

test('an excluded path fails even where the scope is prose', () => {
  assert.equal(verdict(scoped(['The upload module'], ['`src/db.js`']), 'src/db.js'), 'fails');
});

test('a file that the steps name is for the advisor pass, and completes a short form', () => {
  const plan = scoped(['`lib/types.py`'], [], { Steps: 'Edit `src/core/lib/types.py`, then `docs/api.md`.' });
  assert.deepEqual([verdict(plan, 'src/core/lib/types.py'), verdict(plan, 'docs/api.md')], ['allowed', 'undecided']);
});

test('the lists are found in every layout', () => {
  const layouts = [
    { Scope: 'In scope: `a.js`, `b.js`. Out of scope: `c.js`.' },
    { Scope: '### Files in scope\n- `a.js`\n- `b.js`\n### Do not touch\n- `c.js`' },
    { Scope: '- **In scope**\n  - `a.js`\n  - `b.js`\n- **Out of scope**\n  - `c.js`' },
    { Scope: '**Modify**:\n- `a.js`\n\n**Delete**:\n- `b.js`\n\n**Read-only references**:\n- `c.js`' },
    { Scope: table(['In scope', 'Out of scope'], ['`a.js`', '`c.js`'], ['`b.js`', '']) },
    { Scope: `In scope:\n${fence('', 'a.js', 'b.js  # new')}\nOut of scope:\n- \`c.js\`` },
    { 'In scope': bullets('`a.js`', '`b.js`'), 'Out of scope': bullets('`c.js`'), Notes: bullets('`d.js`') },
    {
      Why: 'Drift check: `git diff abc1234..HEAD -- a.js b.js`',
      Scope: 'In scope: the listed files.\n\nOut of scope: `c.js`',
    },
  ];
  for (const layout of layouts) {
    const { scope } = planWith(layout);
    assert.deepEqual([scope.in, scope.out], [['a.js', 'b.js'], ['c.js']], JSON.stringify(layout));
  }
});

test('the index is neither drift nor overlap', () => {
  const [a, b] = ['`a.js`', '`b.js`'].map((path) => scoped([path, '`plans/README.md`']));
  assert.deepEqual(
    [inScope(a, 'a.js'), inScope(a, 'plans/README.md'), scopesOverlap(a.scope, b.scope)],
    [true, false, false],
  );
});

test('scopes overlap when a file could be in both', () => {
  const pairs = [
    ['src/a.js:3', 'src/a.js:90', true],
    ['src/', 'src/x/a.js', true],
    ['src/*.js', 'src/{a,b}.js', true],
    ['src/**/*.js', 'src/x/', true],
    ['src/*.js', 'src/*.css', false],
    ['src/*.js', 'src/x/a.js', false],
    ['src/a/', 'src/ab/', false],
  ];
  for (const [one, other, expected] of pairs) {
    const [a, b] = [one, other].map((path) => scoped([`\`${path}\``]).scope);
    assert.deepEqual([scopesOverlap(a, b), scopesOverlap(b, a)], [expected, expected], `${one} and ${other}`);
  }
});

test('among 20,000 manifests and lockfiles, each lockfile goes with its own manifest', () => {
  const plan = planWith({ Scope: '**In scope**:\n- `kept/*/package.json`' });
  const packages = (folder, name) => Array.from({ length: 5000 }, (_, at) => `${folder}/p${at}/${name}`);
  const [kept, other] = ['kept', 'other'].map((folder) =>
    ['package.json', 'yarn.lock'].flatMap((name) => packages(folder, name)),
  );

  assert.deepEqual(checkScope(plan, [...kept, ...other]).outOfScope, other);
});
