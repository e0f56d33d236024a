import assert from 'node:assert/strict';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { decodeText } from '../../dist/src/base/text/decode.js';
import { encodeLike } from '../../dist/src/base/text/stored-text.js';
import { applyEdits } from '../../dist/src/features/refine/execplan/edits.js';
import { livingPins } from '../../dist/src/features/refine/execplan/living.js';
import { agentRoots, locateExecPlan } from '../../dist/src/features/refine/execplan/locate.js';
import { removeFolder, scratchFolder } from '../support/scratch.js';
import { EXECPLAN, edit } from './support.js';

const readCode = (file) => (file === 'src/double.js' ? 'exports.double =\n  (n) => n + 2;' : null);

test('an edit needs real evidence and one place, and spares the title and the living sections', () => {
  const cases = [
    [edit('## Decision Log\n\n- Keep the name.\n\n', ''), /living section "Decision Log"/],
    [edit('[x] Read', '[ ] Read'), /living section "Progress"/],
    [edit('twice the number.', 'twice the number.\n\n```'), /living section "Progress"/],
    [edit('', '## Progress\n\nAll done.'), /living section "Progress"/],
    [edit('# Make double double', '# Rewrite it all'), /title/],
    [edit('double', 'triple'), /twice or more/],
    [edit('Not there', 'x'), /not in the plan/],
    [edit('It works.', '```\nIt works.'), /fence open/],
    [edit('It works.', 'x', { evidence: { file: 'src/double.js', quote: 'exports.triple' } }), /quote is not in/],
    [edit('It works.', 'x', { evidence: { file: 'src/gone.js', quote: 'exports.double' } }), /not a file/],
    [edit('It works.', 'x', { evidence: { file: 'src/double.js', quote: '=' } }), /no evidence/],
  ];
  const good = [edit('src/twice.js', 'src/$&.js'), edit('', '## Recovery\n\nRevert.')];

  const { text, applied, refused } = applyEdits(EXECPLAN, [...cases.map(([bad]) => bad), ...good], readCode);

  assert.deepEqual(applied, good);
  for (const [at, [, why]] of cases.entries()) assert.match(refused[at].why, why);
  assert.equal(text, `${EXECPLAN.replace('twice.js', () => '$&.js')}\n## Recovery\n\nRevert.\n`);
});

test('an edit is found however it is wrapped, and spacing counts only in code', () => {
  const plan = `${EXECPLAN}\nThe "old" way\n  is slow.\n\n\`\`\`py\nif a:\nb()\n\`\`\`\n`;
  const edits = [
    edit('The “old” way is slow.\n', 'The old way is wrong.\n'),
    edit('gives twice the number', 'gives twice\nthe number'),
    edit('if a:\nb()', 'if a:\n    b()'),
  ];

  const { text, applied, refused } = applyEdits(plan, edits, readCode);

  assert.deepEqual([applied, refused], [[edits[0], edits[2]], []]);
  assert.equal(text, `${EXECPLAN}\nThe old way is wrong.\n\n\`\`\`py\nif a:\n    b()\n\`\`\`\n`);
});

test('a living section may gain lines, and those that it had keep their bytes', () => {
  const saved = Buffer.from(EXECPLAN.replace('- Keep the name.\n', '- Keep the name.\r\n'));
  const edits = [
    edit('- Keep the name.', '- Multiply.\n- Keep the name.\n- Add a test.'),
    edit('- [x] Read the code.', '- [x] Read the code.\n- [ ] Fix it.'),
    edit('It adds two.', 'It adds two. Or three.'),
  ];

  const { text, refused } = applyEdits(EXECPLAN, edits, readCode);

  assert.deepEqual(
    refused.map(({ edit }) => edit),
    [edits[2]],
  );
  const bytes = encodeLike(saved, text, livingPins(EXECPLAN, text)).toString();
  assert.match(bytes, /- \[ \] Fix it\.\n.*- Multiply\.\n- Keep the name\.\r\n- Add a test\.\n/s);
});

test('a rewrite keeps the encoding and the line ends, and every byte of a living section', () => {
  const encodings = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
    (text) => Buffer.from(text, 'latin1'),
  ];
  const mixed = fc.array(fc.constantFrom('\n', '\r\n'), { minLength: 1, maxLength: 7 });
  const property = fc.property(fc.constantFrom(...encodings), fc.oneof(mixed, fc.constant(['\r'])), (encode, ends) => {
    let count = 0;
    const saved = EXECPLAN.replace('adds two.', 'adds twö.  ').replace(/\n/g, () => ends[count++ % ends.length]);
    const before = decodeText(encode(saved), 'plan');
    const after = before.replace('the number.', 'the número.\n\nMore.');

    const bytes = encodeLike(encode(saved), after, livingPins(before, after));

    assert.equal(decodeText(bytes, 'plan'), after);
    assert.ok(bytes.includes(encode(/## Progress.*None yet\./s.exec(saved)[0]).subarray(encode('').length)));
    if (new Set(ends).size === 1) assert.deepEqual(bytes, encode(after.replaceAll('\n', ends[0])));
  });
  fc.assert(property, { seed: 6 });
});

test('the plan is found in the documented order, in a Codex worktree before its base repository', (t) => {
  const home = scratchFolder();
  t.after(() => removeFolder(home));
  const [worktree, base] = ['.codex/worktrees/ab12/app', 'app'];
  const write = (path, content = EXECPLAN) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), content);
    return path;
  };
  const item = (folder, day, state = 'completed') => {
    write(`${folder}/meta.json`, `\ufeff${JSON.stringify({ stage: 'plan', state, updated_at: `2026-01-0${day}` })}`);
    return write(`${folder}/execplan.md`);
  };
  write(`${worktree}/README.md`);
  const cwd = join(home, worktree);
  const found = (named) => relative(home, locateExecPlan(agentRoots(cwd, cwd, { HOME: home }), named).file);

  const bug = write(`${base}/.agent/potential-bugs/leak.md`);
  assert.throws(found, /no ExecPlan in .*Name one/);
  assert.equal(found('leak'), bug);
  assert.equal(write(`${base}/.agent/execplan-pending.md`), found());
  assert.equal(write(`${worktree}/.agent/execplan-pending.md`), found());
  const old = item(`${worktree}/.agent/work/old`, 1);
  assert.equal(found(), old);
  assert.equal(item(`${base}/.agent/work/new`, 2), found());
  const latest = item(`${worktree}/.agent/work/new`, 2);
  const unfinished = item(`${worktree}/.agent/work/unfinished`, 3, 'in_progress');
  write(`${worktree}/.agent/work/damaged/meta.json`, '{');
  assert.equal(found(), latest);

  item('elsewhere', 4);
  const pointers = { old, '.agent/work/old\r\n': old, unfinished: latest, [join(home, 'elsewhere')]: latest };
  for (const [pointer, expected] of Object.entries(pointers)) {
    write(`${worktree}/.agent/active`, pointer);
    assert.equal(found(), expected);
  }
  rmSync(join(cwd, '.agent/active'));
  symlinkSync('work/old', join(cwd, '.agent/active'));
  assert.equal(found(), old);
  for (const named of ['unfinished', '.agent/work/unfinished', join(home, unfinished)]) {
    assert.equal(found(named), unfinished);
  }
  assert.throws(() => found('nothing'), /nothing is not a plan/);
});
