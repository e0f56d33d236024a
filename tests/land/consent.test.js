import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { writeAtomically } from '../../dist/src/base/files.js';
import { Consent, weaknessQuestion } from '../../dist/src/features/land/consent.js';
import { newStatus } from '../../dist/src/model/status/common.js';
import { Home } from '../../dist/src/system/store/home.js';
import { RunRecord } from '../../dist/src/system/store/records.js';
import { folderFor } from '../support/scratch.js';

function openLanding(home, id, plans = []) {
  const record = new RunRecord(home, id);
  const status = { ...newStatus({ kind: 'landing', id, title: id, repository: '/', host: 'here' }), plans };
  const advance = () => record.save({ ...status, revision: ++status.revision });
  const wait = (isOwner) => {
    advance();
    if (isOwner) writeAtomically(record.path('approvals', String(status.revision)), '');
    advance();
  };
  advance();
  return { record, wait };
}

test('a question counts as answered only if the owner approved a wait that showed it', (t) => {
  const home = new Home({ IMPROVE_HOME: folderFor(t) });
  const attempt = fc.record({ questions: fc.subarray(['a', 'b', 'c']), isOwner: fc.boolean(), crashes: fc.boolean() });
  let landings = 0;
  const holds = (attempts) => {
    const { record, wait } = openLanding(home, `land-${++landings}`);
    const approved = new Set();
    for (const { questions, isOwner, crashes } of attempts) {
      const consent = new Consent(record);
      for (const question of questions) assert.equal(consent.has(question), approved.has(question));
      consent.save();
      if (crashes) continue;
      wait(isOwner);
      for (const question of isOwner ? questions : []) approved.add(question);
    }
  };

  fc.assert(fc.property(fc.array(attempt, { maxLength: 5 }), holds), { seed: 19, numRuns: 30 });
});

test('a landing that an earlier release left waiting takes its yes for the weakness alone', (t) => {
  const home = new Home({ IMPROVE_HOME: folderFor(t) });
  const { record, wait } = openLanding(home, 'land', [{ run: 'fix', state: 'sensitive', detail: null }]);
  wait(true);

  const consent = new Consent(record);

  assert.deepEqual([consent.has(weaknessQuestion(new RunRecord(home, 'fix'))), consent.has('token')], [true, false]);
});
