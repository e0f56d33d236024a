import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { judgeGate } from '../../dist/src/plan/gates/judge.js';
import { planWith } from './support.js';

const cwd = mkdtempSync(join(tmpdir(), 'improve-judge-'));
after(() => rmSync(cwd, { recursive: true }));
mkdirSync(join(cwd, 'src'));
writeFileSync(join(cwd, 'src/a.js'), 'retry one\nretry two\nBROKEN\n');
writeFileSync(join(cwd, 'src/b.js'), 'calm\n');
writeFileSync(join(cwd, '.gitignore'), '*.log\n');
spawnSync('git', ['init', '-q'], { cwd });

function judged(criterion) {
  const [gate] = planWith({ 'Done criteria': `- ${criterion}` }).gates;
  const { status, stdout, stderr } = spawnSync('bash', ['-c', gate.command], { cwd, encoding: 'utf8' });
  const stdoutLines = stdout.split('\n').length - 1;
  return judgeGate(gate, { exitCode: status, stdout, stderr, stdoutLines, truncated: false });
}

const VERDICTS = [
  ['`test -f src/a.js` exits 0', true],
  ['`test -f src/c.js` exits 0', false],
  ['`test -f src/c.js` exits non-zero', true],
  ['`no-such-program --x` exits non-zero', false],
  ['`grep -r gone src` → no matches', true],
  ['`grep -r retry src` → no matches', false],
  ['`grep -r gone nowhere` → no matches', false],
  ['`grep -r gone nowhere | wc -l` → 0', false],
  ['`grep -r gone src | wc -l` → 0', true],
  ['`! grep -q gone nowhere` exits 0', false],
  ['`! grep -q gone src/a.js` exits 0', true],
  ['`cd nowhere && grep -r gone lib` → no matches', false],
  ['`find src -type f | xargs grep gone` prints nothing', true],
  ['`find removed -type f` prints nothing', true],
  ['`git check-ignore src/a.js` prints nothing', true],
  ['`git check-ignore notes.log` prints nothing', false],
  ['`grep -c retry src/a.js` → 2', true],
  ['`grep -c retry src/a.js` → 1', false],
  ['`grep -c gone src/a.js` → 0', true],
  ['`grep -rc retry src` → 0', false],
  ['`grep -n retry src/a.js` → at least 2 matches', true],
  ['`grep -n retry src/a.js` → at most one match', false],
  ['`wc -l src/a.js` < 4', true],
  ['`cat src/a.js` prints `retry two`', true],
  ['`cat src/a.js` prints `OK`', false],
];

for (const [criterion, passed] of VERDICTS) {
  test(`${criterion} ${passed ? 'passes' : 'fails'}`, () => assert.equal(judged(criterion).passed, passed));
}

test('a failure says what happened and what was expected', () => {
  assert.equal(judged('`grep -c retry src/a.js` ≥ 5').detail, 'printed 2; expected: prints a count of at least 5');
});

test('a killed command never passes, and cut output still counts in full', () => {
  const gate = (expect) => ({ command: 'grep -r x src', expect, line: null });
  const output = { exitCode: 0, stdout: 'a\nz\n', stderr: '', stdoutLines: 900, truncated: true };
  assert.equal(judgeGate(gate({ kind: 'fails', code: null }), { ...output, exitCode: null }).passed, false);
  assert.equal(judgeGate(gate({ kind: 'lines', min: 900, max: 900 }), output).passed, true);
});
