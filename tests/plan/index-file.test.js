import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { addIndexRow, readIndex, setIndexStatus } from '../../dist/src/plan/index-file.js';
import { refuseStrayRows } from '../../dist/src/plan/index-rows.js';
import { table } from './support.js';

const HEADER = ['Plan', 'Title', 'Priority', 'Depends on', 'Status'];
const ROW = {
  id: '013',
  file: '013-retry.md',
  title: 'Retry | resume',
  priority: 'P2',
  effort: 'S',
  dependsOn: ['012'],
};
const text = (bytes) => Buffer.from(bytes).toString();
const ENCODINGS = {
  'UTF-8': (source) => Buffer.from(source),
  'UTF-8 with a BOM and CRLF': (source) => Buffer.from(`\uFEFF${source.replaceAll('\n', '\r\n')}`),
  'UTF-16LE': (source) => Buffer.from(`\uFEFF${source}`, 'utf16le'),
  'UTF-16BE': (source) => Buffer.from(source, 'utf16le').swap16(),
  'Windows-1252': (source) => Buffer.from(source, 'latin1'),
};

test('a row gives its id, title, priority and dependencies', () => {
  const index = table(HEADER, ['[012](012-a.md)', 'Split `a|b`', 'P1', '003, 004 (soft)', '**DONE** (`abc1234`)']);
  assert.deepEqual(readIndex(Buffer.from(index)), [
    { id: '012', status: 'DONE', cell: 'DONE (abc1234)', title: 'Split a|b', priority: 1, dependsOn: ['003'], line: 3 },
  ]);
});

test('the leading word is the status, and an unknown one is not TODO', () => {
  const cells = {
    todo: 'TODO',
    '🚧 In progress': 'IN PROGRESS',
    'IMPLEMENTED (ACCEPTANCE PENDING)': 'IMPLEMENTED',
    LANDED: 'DONE',
    'BLOCKED: until 004 is DONE': 'BLOCKED',
    'Superseded by 020': 'REJECTED',
    'PARTIAL (TODO: docs)': 'UNKNOWN',
    '~~TODO~~ DONE': 'DONE',
    '': 'UNKNOWN',
  };
  for (const [cell, status] of Object.entries(cells)) {
    assert.equal(readIndex(Buffer.from(table(['Plan', 'Status'], ['001', cell])))[0].status, status, cell);
  }
});

test('several tables, an order column, a range and a gap are all read', () => {
  const tables = [
    table(['Plan', 'Why'], ['004', 'comes first']),
    table(['#', 'Finding', 'Status'], ['3', 'Not a plan', 'TODO']),
    table(['#', 'Plan', 'Status'], ['1', '`004-a.md`', 'TODO']),
    table(['ID', 'Status'], ['001–002', 'DONE']),
    '| 005 | TODO |',
  ];
  const index = Buffer.from(tables.join('\n\n'));
  assert.deepEqual(
    readIndex(index).map(({ id }) => id),
    ['004', '001', '002', '005'],
  );
  assert.deepEqual([setIndexStatus(index, '001', 'BLOCKED'), setIndexStatus(index, '077', 'BLOCKED')], [null, null]);
});

for (const [name, encode] of Object.entries(ENCODINGS)) {
  test(`an update keeps every other byte in ${name}`, () => {
    const index = (status) =>
      `# Café\0\n\n${table(HEADER, ['0120', 'TODO', '', '012', 'TODO'], ['012', 'é \\| x', 'P1', '', `${status}  `])}\n`;
    assert.deepEqual(
      Buffer.from(setIndexStatus(encode(index('TODO')), '12', 'BLOCKED (déjà)')),
      encode(index('BLOCKED (déjà)')),
    );
  });

  test(`a new row fits the columns in ${name}`, () => {
    const index = (...rows) =>
      `${table(['Status', 'Plan', 'Owner', 'Title'], ['DONE', '012', 'Zoë', 'A'], ...rows)}\n\nNotes\n`;
    const added = ['TODO', '[013](013-retry.md)', '-', 'Retry \\| resume'];
    assert.deepEqual(Buffer.from(addIndexRow(encode(index()), ROW)), encode(index(added)));
  });
}

test('a first row makes the table, or the whole index', () => {
  for (const before of [null, Buffer.from('# Our plans')]) {
    const [{ id, status, title, dependsOn }] = readIndex(addIndexRow(before, ROW));
    assert.deepEqual([id, status, title, dependsOn], ['013', 'TODO', ROW.title, ['012']]);
  }
});

test('whatever the text, an update changes one cell, which reads back as that text', () => {
  const noise = fc.string({ unit: fc.constantFrom(...'ab |\\`*_[]()<>&#;!~\n\r→é'), maxLength: 30 });
  const rows = ['001', '002', '003'].map((id) => [id, 'A `title`', 'P1', '—', `TODO ${'.!?'[id - 1]}`]);
  const index = table(HEADER, ...rows);
  const holds = (at, reason) => {
    const updated = setIndexStatus(Buffer.from(index), rows[at][0], `BLOCKED ${reason}`);
    const [before, after] = index.split(rows[at][4]);
    assert.ok(text(updated).startsWith(before) && text(updated).endsWith(after));
    const expected = readIndex(Buffer.from(index));
    Object.assign(expected[at], { status: 'BLOCKED', cell: `BLOCKED ${reason}`.replace(/\s+/g, ' ').trim() });
    assert.deepEqual(readIndex(updated), expected);
  };
  fc.assert(fc.property(fc.nat(2), noise, holds), { seed: 7, numRuns: 400, includeErrorInReport: true });
});

test('a row that a broken table hides is refused with its line, since its plan would count as TODO', () => {
  const row = '| 001 | Add | DONE |';
  const broken = {
    3: ['| Plan | Title | Status | Notes |', '|---|---|---|', row],
    2: ['| Plan | Title | Status |', row],
    5: ['| Plan | Title | Status |', '|---|---|---|', '| 002 | Next | TODO |', '## Older', row],
  };
  for (const [line, lines] of Object.entries(broken))
    assert.throws(() => refuseStrayRows(Buffer.from(lines.join('\n'))), new RegExp(`Line ${line} .* plan 001`));

  const quoted = Buffer.from(`For example:\n\n\`\`\`\n${row}\n\`\`\`\n`);
  refuseStrayRows(quoted);
  assert.deepEqual(readIndex(quoted), []);
});
