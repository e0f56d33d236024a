import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, works } from '../support/plays.js';

const COMPILER = `echo "compile $*" >> "$CALLS"; cp "$2" "$4"`;
/** Refuses a dirty worktree or an uncommitted plan, as the real one does. It fails plan 002 midway. */
const ORCHESTRATOR = `
echo "symphony $(git branch --show-current) $1 $2 $5 $6 $7" >> "$CALLS"
test -z "$(git status --porcelain)" && git cat-file -e "HEAD:$4" || exit 9
test "$7" = --once || exit 0
if grep -q "number 002" "$4"; then echo half > 002.txt; echo "out of patience" >&2; exit 1; fi
${FIX}; git commit -qam "Symphony's work"`;

async function openSymphonyLab(t, scripts, roles) {
  const lab = await openLab(t, { roles });
  lab.env.CALLS = lab.write('../calls', '');
  lab.write('package.json', JSON.stringify({ scripts }));
  lab.write('compile.sh', COMPILER);
  lab.write('symphony.sh', ORCHESTRATOR);
  lab.write('WORKFLOW.improve.md', '# Workflow\n');
  lab.commit();
  lab.git('branch', 'staging');
  lab.config({ symphony: { targetBranch: 'staging' } });
  lab.plan();
  return lab;
}

test("Symphony's work goes through the same gates, reviews and checkpoint, one run at a time", async (t) => {
  const scripts = { 'improve-codex:clanker': 'sh compile.sh', 'codex:symphony': 'sh symphony.sh' };
  const lab = await openSymphonyLab(t, scripts, { executor: () => works('echo done >> 002.txt') });
  lab.plan({ id: '002', scope: ['002.txt'], done: ['`grep -c . 002.txt` → `2`'] });

  const [first, second] = (await lab.run({ plans: [] })).runs;

  assertFields(first, { outcome: 'APPROVE', base: lab.git('rev-parse', 'trunk') });
  assert.equal(lab.git('diff', '--name-only', first.base, first.checkpoint), 'src/double.js');
  assert.deepEqual(
    lab
      .turns()
      .map(({ role }) => role)
      .sort(),
    ['advisor', 'critic'],
  );
  const selection = 'symphony staging --workflow WORKFLOW.improve.md --plan-tag improve-ready';
  const calls = `compile --plan plans/001-task.md --output plans/compiled/${first.id}.md --target-branch staging\n${selection} --dry-run\n${selection} --once\n`;
  assert.ok(lab.read(lab.env.CALLS).includes(calls), lab.read(lab.env.CALLS));

  assert.match(assertFields(second, { reason: 'executor_failed' }).detail, /out of patience/);
  const recovered = assertFields(await lab.move(second, 'recover'), { outcome: 'APPROVE' });
  assert.deepEqual(
    (await lab.jobKeys(recovered)).filter((key) => !key.startsWith('preflight')),
    [
      'executor-2',
      'round-1-advisor-turn-3',
      'round-1-critic-turn-4',
      'round-1-gate-1',
      'symphony-compile',
      'symphony-dry-run',
      'symphony-once',
    ],
    'job keys never change',
  );
  assert.equal(lab.git('diff', '--name-only', recovered.base, recovered.checkpoint), '002.txt');
});

test('a partial contract means the direct lane, with a note of what is missing', async (t) => {
  const lab = await openSymphonyLab(t, { 'codex:symphony': 'sh symphony.sh' });

  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.match(run.warnings.join(), /lacks the npm script improve-codex:clanker/);
  assert.deepEqual([lab.read(lab.env.CALLS), lab.turns('executor').length], ['', 1]);
});
