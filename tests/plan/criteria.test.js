import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gatesOf, planWith } from './support.js';

const criterion = (text) => planWith({ 'Done criteria': `- [ ] ${text}` });

/** Criteria that their gates settle. */
const SETTLED = [
  ['`npm test` exits 0', 'npm test ⇒ exits 0'],
  ['`npm test` exits with code `0`.', 'npm test ⇒ exits 0'],
  ['`npm test` returns 0', 'npm test ⇒ exits 0'],
  ['`npm test` → all pass', 'npm test ⇒ exits 0'],
  ['`npm test` — all workspace tests pass', 'npm test ⇒ exits 0'],
  ['`npm test` (unit) is green', 'npm test ⇒ exits 0'],
  ['`npm run -s lint` returns no output', 'npm run -s lint ⇒ prints nothing'],
  ['`pytest tests/upload` exits 0', 'pytest tests/upload ⇒ exits 0'],
  ['`npx eslint src/server` exits 0', 'npx eslint src/server ⇒ exits 0'],
  ['`go vet ./deploy` exits 0', 'go vet ./deploy ⇒ exits 0'],
  ['Make sure `npm test` passes', 'npm test ⇒ exits 0'],
  ['`npm test` passes after the change', 'npm test ⇒ exits 0'],
  ['`npm test || exit 1` exits 0', 'npm test || exit 1 ⇒ exits 0'],
  ['`cat a.json | jq -e .ok` exits 0', 'cat a.json | jq -e .ok ⇒ exits 0'],
  ['`grep -n "old\n      name" a.js` → no matches', 'grep -n "old name" a.js ⇒ prints nothing'],
  ['`grep -l x a.js b.js` → all two files', 'grep -l x a.js b.js ⇒ prints exactly 2 lines'],
  ['`pytest tests/live` passes', 'pytest tests/live ⇒ exits 0'],
  ['`npm run test/unit` passes', 'npm run test/unit ⇒ exits 0'],
  ['`bash -n run.sh` passes', 'bash -n run.sh ⇒ exits 0'],
  ['`npm run test:server` passes', 'npm run test:server ⇒ exits 0'],
  ['`pnpm --filter server typecheck` passes', 'pnpm --filter server typecheck ⇒ exits 0'],
  ['`npx tsc --noEmit` reports no errors', 'npx tsc --noEmit ⇒ exits 0'],
  ['`go vet ./...` exits 0 (three old warnings are fine)', 'go vet ./... ⇒ exits 0'],
  ['`GOOS=windows go build ./...` succeeds', 'GOOS=windows go build ./... ⇒ exits 0'],
  ['`gofmt -l .` prints nothing', 'gofmt -l . ⇒ prints nothing'],
  ['`cargo fmt --all -- --check` exits 0', 'cargo fmt --all -- --check ⇒ exits 0'],
  ['`cargo build --profile release` exits 0', 'cargo build --profile release ⇒ exits 0'],
  ['`cargo clippy -- -D warnings` is clean', 'cargo clippy -- -D warnings ⇒ exits 0'],
  ['`bundle exec rspec` → 0 failures', 'bundle exec rspec ⇒ exits 0'],
  ['`bin/rails test` passes', 'bin/rails test ⇒ exits 0'],
  ['`./gradlew check` passes', './gradlew check ⇒ exits 0'],
  ['`mvn -q verify` → `BUILD SUCCESS`', 'mvn -q verify ⇒ prints "BUILD SUCCESS"'],
  ['`dotnet test -c Release` passes', 'dotnet test -c Release ⇒ exits 0'],
  ['`swift test` passes', 'swift test ⇒ exits 0'],
  ['`.venv/bin/python -m pytest -q` passes', '.venv/bin/python -m pytest -q ⇒ exits 0'],
  ['`pytest --ignore=tests/e2e` passes', 'pytest --ignore=tests/e2e ⇒ exits 0'],
  ['`frobnicate all` exits 0', 'frobnicate all ⇒ exits 0'],
  ['`test "$MODE" = fast` exits 0', 'test "$MODE" = fast ⇒ exits 0'],
  ['`cat a.txt b.txt` exits 0', 'cat a.txt b.txt ⇒ exits 0'],
  ['`make check`', 'make check ⇒ exits 0'],
  ['Tests pass: `just test`', 'just test ⇒ exits 0'],
  ['From the repository root, run `make test`; expect all tests to pass', 'make test ⇒ exits 0'],
  ['`npm run\n  lint` exits 0', 'npm run lint ⇒ exits 0'],
  ['`pnpm test` exit 0。', 'pnpm test ⇒ exits 0'],
  ['`make a-test`, `make b` and `make c` all exit 0', 'make a-test ⇒ exits 0', 'make b ⇒ exits 0', 'make c ⇒ exits 0'],
  ['`make lint` passes; `rg old src` is empty', 'make lint ⇒ exits 0', 'rg old src ⇒ prints nothing'],
  ['`node cli.js --bad` exits 2', 'node cli.js --bad ⇒ exits 2'],
  ['`node cli.js --bad` exits non-zero', 'node cli.js --bad ⇒ exits non-zero'],
  ['`node cli.js -V` exits 0 and prints `2.1.0`', 'node cli.js -V ⇒ prints "2.1.0"'],
  ['`grep -rn "a; or b" src/` returns **no** matches', 'grep -rn "a; or b" src/ ⇒ prints nothing'],
  ['`grep -rn "<div>" src/` → 0', 'grep -rn "<div>" src/ ⇒ prints nothing'],
  ['`grep -rn old . --include=*.go` finds nothing', 'grep -rn old . --include=*.go ⇒ prints nothing'],
  ['`grep -q old a.js` → no match', 'grep -q old a.js ⇒ exits 1'],
  ['`! grep -q old a.js`', '! grep -q old a.js ⇒ exits 0'],
  ['`grep -n retry a.js` → matches (loop added)', 'grep -n retry a.js ⇒ prints at least 1 line'],
  ['`grep -n retry a.js` returns exactly two matches', 'grep -n retry a.js ⇒ prints exactly 2 lines'],
  ['`grep -n retry a.js` matches once', 'grep -n retry a.js ⇒ prints exactly 1 line'],
  ['`pytest` → 0 failed (baseline: 212 tests)', 'pytest ⇒ exits 0'],
  ['`grep -n retry a.js` → 3+ hits', 'grep -n retry a.js ⇒ prints at least 3 lines'],
  ['`grep -c retry a.js` → `1`', 'grep -c retry a.js ⇒ prints a count of exactly 1'],
  ['`grep -c retry a.js` ≥ 3', 'grep -c retry a.js ⇒ prints a count of at least 3'],
  ['`grep -c old a.js b.js` → 0 in both', 'grep -c old a.js b.js ⇒ prints a count of exactly 0'],
  ['`wc -l < a.js` is under 300', 'wc -l < a.js ⇒ prints a count of at most 299'],
  ['`rg -l any src | wc -l` ≤ 4', 'rg -l any src | wc -l ⇒ prints a count of at most 4'],
  ['`git diff --check` passes', 'git diff HEAD --check ⇒ exits 0'],
  ['`make gen && git diff --exit-code` exits 0', 'make gen && git diff --exit-code ⇒ exits 0'],
  ['`git ls-files .env` is empty', 'git ls-files .env ⇒ prints nothing'],
  ['`uv run mypy .` (from `api/`) exits 0', 'cd api && uv run mypy . ⇒ exits 0'],
  ['`make lint` and `make test` (in `api/`) pass', 'cd api && make lint ⇒ exits 0', 'cd api && make test ⇒ exits 0'],
  ['`./gradlew testDebugUnitTest` → BUILD SUCCESSFUL', './gradlew testDebugUnitTest ⇒ exits 0'],
  ['`npm run lint` → 0 errors / 12 warnings', 'npm run lint ⇒ exits 0'],
  ['`pytest` exits 0 (12 after this plan)', 'pytest ⇒ exits 0'],
  ['`node doctor.js` prints `4/4 probes ok`', 'node doctor.js ⇒ prints "4/4 probes ok"'],
  ['`cmake -B out && ctest --test-dir out` passes', 'cmake -B out && ctest --test-dir out ⇒ exits 0'],
  ['`make lint` sai 0 e `make test` sem erros', 'make lint ⇒ exits 0', 'make test ⇒ exits 0'],
  ['`grep -n velho a.js` → nenhuma linha', 'grep -n velho a.js ⇒ prints nothing'],
  ['`make lint`、`make test` 全部 exit 0', 'make lint ⇒ exits 0', 'make test ⇒ exits 0'],
  ['`make test` 全绿；`grep -n old a.js` 无命中', 'make test ⇒ exits 0', 'grep -n old a.js ⇒ prints nothing'],
  ['`grep -n retry a.js` 命中 ≥2 处', 'grep -n retry a.js ⇒ prints at least 2 lines'],
  ['Nothing outside the in-scope list has changed (`git status`)'],
  ['~~`make old-test` exits 0~~'],
  ['`git status` lists only in-scope files'],
  ['The row for 007 in `plans/README.md` is updated'],
];

/** Criteria that give a gate and still need judgement. */
const PARTLY_SETTLED = [
  ['`grep -n x a.js b.js` → both match', 'grep -n x a.js b.js ⇒ prints at least 1 line'],
  ['`grep -n x a.js b.js c.js` → all three hit', 'grep -n x a.js b.js c.js ⇒ prints at least 3 lines'],
  ['`grep -n x a.js b.js` each returns 2 matches', 'grep -n x a.js b.js ⇒ prints at least 2 lines'],
  ['`npm run lint` → no output', 'npm run lint ⇒ exits 0'],
  ['`npm test` prints `3 passing`', 'npm test ⇒ exits 0'],
  ['`node lint.js` exits 0 with no output', 'node lint.js ⇒ exits 0'],
  ['`npm test` exits 0; three new tests exist', 'npm test ⇒ exits 0'],
  ['`pytest -q` passes, including the new cases in `test_retry.py`', 'pytest -q ⇒ exits 0'],
  ['`pytest -q` → `14 passed`', 'pytest -q ⇒ exits 0'],
  ['`npm test` and `npm run test:e2e` pass', 'npm test ⇒ exits 0'],
  ['`make lint` passes, and `make test` has no new failures', 'make lint ⇒ exits 0'],
  ['`npm run build`, `lint` and `docs` exit 0', 'npm run build ⇒ exits 0'],
  ['The type checker passes with `npx tsc`', 'npx tsc ⇒ exits 0'],
  ['`rg -n retry a.js` → definition + import + usage', 'rg -n retry a.js ⇒ prints at least 1 line'],
  ['`grep -n retry a.js` shows the new loop', 'grep -n retry a.js ⇒ prints at least 1 line'],
  ['`grep -n retry a.js b.js` → 1 match in each', 'grep -n retry a.js b.js ⇒ prints at least 1 line'],
  ['`grep -n -A3 retry a.js` → 1 match', 'grep -n -A3 retry a.js ⇒ prints at least 1 line'],
  ['The module no longer imports the logger (`grep -n logger a.py` → empty)', 'grep -n logger a.py ⇒ prints nothing'],
];

/** Criteria that must give no gate, by the reason that the user is told. */
const DEFERRED = [
  [
    /statement/,
    '`src/add.js` exports a function',
    '`retry()` passes its error on',
    'Only in-scope files and the changelog changed',
  ],
  [/placeholder/, '`npm test -- <name>` exits 0', '`node run.js ...` exits 0', '`node run.js path/to/file` exits 0'],
  [
    /never ends/,
    '`npm run dev` exits 0',
    '`npm start` succeeds',
    '`npx jest --watch` passes',
    '`bin/rails server` exits 0',
  ],
  [
    /hide a failure/,
    '`npm test | tail -5` exits 0',
    '`npm test | cut -c1-80` exits 0',
    '`npm test 2>&1 | tee log` exits 0',
    '`npm test || exit 0` exits 0',
    '`npm test && echo ok || echo failed` exits 0',
    '`npm test; npm run lint` exits 0',
    '`npx tsc | grep upload` prints nothing',
    '`make build && grep -r old out` → no matches',
  ],
  [/statement/, 'The status row in the orders table is updated', 'The index row for each product is marked as done'],
  [/server/, '`npm start`, then `npm run smoke` passes'],
  [/cannot tell/, '`just sim --world a` → READY, `just log topics` passes'],
  [/condition/, 'Boot the simulator, then `make test` passes'],
  [/publishes/, '`make test deploy` exits 0'],
  [/browser/, '`npx playwright test` passes', '`pytest tests/e2e` passes'],
  [
    /publishes/,
    '`npm publish` exits 0',
    '`git push` exits 0',
    '`make deploy` exits 0',
    '`sh -c "cargo publish"` exits 0',
  ],
  [/service/, '`curl -f localhost:3000` exits 0', '`docker build .` exits 0'],
  [/rewrites/, '`cargo fmt` exits 0', '`npx eslint --fix .` exits 0'],
  [
    /outside the checkout/,
    '`cd /Users/ada/app && make test` passes',
    '`make -C ../lib test` passes',
    '`PATH=/tmp/go make` passes',
  ],
  [/asks git/, '`git status --porcelain` is empty', '`git diff main -- a.js` is empty', '`git log -1` exits 0'],
  [/plan index/, '`grep -c DONE plans/README.md` → 3'],
  [/find the plan/, '`grep -rn oldName .` returns no matches', '`rg oldName` → nothing'],
  [/alternatives/, '`grep -rn "old|older" src` → no matches', '`rg "old\\|older" src` → no matches'],
  [/output of a build/, '`grep -c chunk dist/app.js` → 1'],
  [/complete command/, '`grep -n x app/(shop)/page.tsx` → no matches'],
  [/Windows/, '`python tests\\retry_test.py` passes'],
  [/which files/, '`clang-format --dry-run -Werror` exits 0', '`xcodebuild test` passes'],
  [/which files/, '`bash -n` passes', '`node --check` exits 0', '`python3 -m py_compile` exits 0'],
  [/cannot tell/, '`ls out` → `b.js a.js`'],
  [/an account/, '`npx tsx verify.ts --live` exits 0', '`npm run test:live` passes'],
  [/several commands/, '`npm run build/typecheck/lint` exit 0', '`make test/lint` passes'],
  [/CMake/, '`ctest -R retry` passes', '`cmake --build out` exits 0', '`ctest --test-dir out` passes'],
  [/one folder deep/, '`grep -n x src/**/*.ts` → no matches'],
  [
    /condition/,
    '`npm test` exits 0 (or fails only as it does on main)',
    '`npm test` passes; two failures are pre-existing',
    '`npm run lint` reports no new errors',
    '`npm test` passes in `packages/api`',
    '`make test` passes, including the new case (needs Postgres)',
    '`make lint` (from `api/`) and `make test` pass',
    'With `DEBUG=1`, `npm test` passes',
    'Start the database. `npm test` passes',
    'If Docker is there, `make test` passes',
    '`grep -rn old src` → no matches except in comments',
  ],
  [
    /cannot tell/,
    '`grep -n listen a.js` → no listener registration',
    '`grep -n old a.js` returns no matches in the parser',
    '`grep -n old a.js` → no matches (in the parser)',
    '`grep -n old a.js` shows the import and the call are gone',
    '`grep -n old a.js` shows the call in main replaced',
    '`grep -n old a.js` shows all call sites use the helper',
    '`grep -n old a.js` → only the definition',
    '`grep -n old a.js b.js` → at most one call in each',
    '`make test` 全部失败',
    '`grep -c retry a.js b.js` → 2',
    '`grep -rn old src` exits 0 with no matches',
    '`grep -q old a.js` returns 0',
    '`grep -rn old src`',
    '`npm audit` shows no high advisory for tar',
    '`node cli.js` prints `bad input` and exits 1',
    '`ls old.js` → `No such file or directory`',
    '`npm test` does not pass',
    "Don't run `npm test`",
    'The README mentions `npm test`',
    '`pnpm test` nevrací chybu',
  ],
];

for (const [text, ...gates] of SETTLED) {
  test(`settled: ${text}`, () => {
    const plan = criterion(text);
    assert.deepEqual([gatesOf(plan), plan.deferred], [gates, []]);
  });
}

for (const [text, ...gates] of PARTLY_SETTLED) {
  test(`partly settled: ${text}`, () => {
    const plan = criterion(text);
    assert.deepEqual([gatesOf(plan), plan.deferred.map((deferred) => deferred.text)], [gates, [text]]);
  });
}

for (const [why, ...texts] of DEFERRED) {
  for (const text of texts) {
    test(`deferred: ${text}`, () => {
      const plan = criterion(text);
      assert.deepEqual([gatesOf(plan), plan.deferred.length], [[], 1]);
      assert.match(plan.deferred[0].why, why);
    });
  }
}
