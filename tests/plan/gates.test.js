import assert from 'node:assert/strict';
import { test } from 'node:test';
import { programsOf } from '../../dist/src/plan/gates/programs.js';
import { bullets, fence, planWith, read, table } from './support.js';

const commandsOf = ({ gates }) => gates.map(({ command }) => command);
const commands = (...rows) => table(['Purpose', 'Command', 'Expected'], ...rows);
const COMMANDS = commands(
  ['Install', '`pnpm install --frozen-lockfile`', 'exit 0'],
  ['Typecheck', '`pnpm tsc`', 'no errors'],
  ['Tests', '`pnpm test`', 'all pass'],
  ['One test', '`pnpm test <file>`', 'passes'],
  ['Lint', '`pnpm lint`', 'exit 0, or the two known errors'],
  ['Find callers', '`grep -rn send src`', '3 matches'],
  ['Smoke (needs a device)', '`pnpm smoke`', 'exit 0'],
);
const withTable = (...done) => planWith({ 'Commands you will need': COMMANDS, 'Done criteria': bullets(...done) });

test('the Install row is the setup', () => {
  assert.deepEqual(withTable('It works').setup, ['pnpm install --frozen-lockfile']);
  assert.deepEqual(planWith({ Commands: commands(['Install', '`npm install left-pad`', 'exit 0']) }).setup, []);
  assert.deepEqual(planWith({ Commands: bullets('Install: `uv sync`', 'Test: `uv run pytest`') }).setup, ['uv sync']);
});

test("the table's checks are the gates when the criteria give none", () => {
  assert.deepEqual(commandsOf(withTable('Retries are logged')), ['pnpm tsc', 'pnpm test']);
  assert.deepEqual(commandsOf(withTable('`make check` exits 0')), ['make check']);
});

test('a criterion may point at the table', () => {
  const plan = withTable('Typecheck passes', '`make check` exits 0');
  assert.deepEqual([commandsOf(plan), plan.deferred], [['pnpm tsc', 'make check'], []]);
  assert.equal(withTable('Typecheck and lint pass').deferred.length, 1);
});

test('a command that the table sets apart is not run', () => {
  assert.deepEqual(commandsOf(withTable('`pnpm smoke` passes', '`pnpm test` passes')), ['pnpm test']);
});

test('a command runs in the folder that the plan gives it', () => {
  const done = bullets('`npm test` passes');
  const inRow = commands(['Tests', '`cd web && npm test`', 'pass']);
  const inSentence = `Run all commands from \`web/\`.\n\n${commands(['Install', '`npm ci`', 'exit 0'])}`;
  assert.deepEqual(commandsOf(planWith({ Commands: inRow, 'Done criteria': done })), ['cd web && npm test']);
  const inHeader = table(['Purpose', 'Command (in `web/`)'], ['Tests', '`npm test`']);
  assert.deepEqual(commandsOf(planWith({ Commands: inHeader, 'Done criteria': done })), ['cd web && npm test']);
  const inAside = commands(['Tests', '`npm test` (in `web/`)', 'pass']);
  assert.deepEqual(commandsOf(planWith({ Commands: inAside, 'Done criteria': done })), ['cd web && npm test']);
  const plan = planWith({ Commands: inSentence, 'Done criteria': done });
  assert.deepEqual([plan.setup, commandsOf(plan)], [['cd web && npm ci'], ['cd web && npm test']]);
});

test('a lead-in or a subheading sets its criteria apart', () => {
  const done = [
    'When you finish, all of these must hold (after `make build`):',
    bullets('`make test` passes'),
    'Only if a simulator is available:',
    bullets('`make sim-test` passes'),
    '### Manual',
    bullets('`make ui-test` passes'),
  ];
  const plan = planWith({ 'Done criteria': done.join('\n\n') });
  assert.deepEqual([commandsOf(plan), plan.deferred.length], [['make build', 'make test'], 2]);
});

test('a code block gives a gate for each line', () => {
  const block = fence(
    'sh',
    'cd api',
    'go test \\',
    '  ./...',
    'grep -rn old . --include=*.go # no matches',
    'go run ./cmd/api',
  );
  const { gates, deferred } = planWith({ Verification: block });
  assert.deepEqual(gates, [
    { command: 'cd api && go test ./...', expect: { kind: 'succeeds' }, line: 7 },
    { command: 'cd api && grep -rn old . --include=*.go', expect: { kind: 'nothing' }, line: 9 },
  ]);
  assert.equal(deferred.length, 1);
});

test('lines that depend on each other, or are known to fail, give no gate', () => {
  for (const Verification of [
    fence('sh', 'export MODE=ci', 'make test'),
    fence('sh', 'cd /home/ada/app', 'make test'),
    `${fence('sh', 'make test')}\n\nTwo failures are pre-existing.`,
  ]) {
    assert.deepEqual(commandsOf(planWith({ Verification })), [], Verification);
  }
});

test('a transcript gives its commands and not its output', () => {
  assert.deepEqual(commandsOf(planWith({ Validation: fence('console', '$ make test', 'make check was skipped') })), [
    'make test',
  ]);
});

test('a pipe in a table belongs to its command, escaped or not', () => {
  const Verification = commands(['a', '`rg "x|y" src`', 'no matches'], ['b', '`ls src \\| wc -l`', '4']);
  assert.deepEqual(commandsOf(planWith({ Verification })), ['rg "x|y" src', 'ls src | wc -l']);
});

test('a last step of verification is the last resort', () => {
  const step = (title) => `### Step ${title}\n\n${fence('sh', `make test-${title[0]}`)}`;
  assert.deepEqual(commandsOf(planWith({ Steps: `${step('1: Verify the bug')}\n\n${step('2: Verify the fix')}` })), [
    'make test-2',
  ]);
});

test("the last step's Verify line counts, and an earlier step's does not", () => {
  const Steps = [
    '### Step 1: Add a shim',
    '**Verify**: `make test-shim` → exit 0',
    '### Step 2: Drop the shim',
    'Run `make test-old` to see what breaks.',
    '**Verify**: `make test` → all pass',
  ].join('\n\n');
  assert.deepEqual(commandsOf(planWith({ Steps })), ['make test']);
});

test("an ExecPlan's concrete steps give no gates", () => {
  const plan = planWith({ 'Concrete Steps': fence('sh', 'make lint'), 'Validation and Acceptance': 'Uploads resume.' });
  assert.deepEqual(commandsOf(plan), []);
});

test('a bold line may stand in for the heading', () => {
  assert.deepEqual(commandsOf(read('Fix the retry.\n\n**Done when:**\n\n- `npm test` passes\n')), ['npm test']);
});

test('the programs of a command are those that are sure to be looked up', () => {
  const cases = {
    'CI=1 npm test 2>&1 | tee "a b.log"': ['npm', 'tee'],
    '(cd api && go vet ./...) > out.txt': ['go'],
    '! grep -q "a | b" x && test -f y': ['grep'],
    './gradlew test && $TOOL run': [],
    '. .venv/bin/activate && pytest': [],
    'PATH=bin:$PATH mytool': [],
    'rg x src || grep -r x src': [],
    'pip install ruff && ruff check': ['pip'],
    'echo "unclosed': [],
  };
  for (const [command, programs] of Object.entries(cases)) assert.deepEqual(programsOf(command), programs, command);
});
