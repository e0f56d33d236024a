// Run records written directly, for accounts too large or too odd to be worth a night of scripted runs.

import { writeAtomically, writeJson } from '../../dist/src/base/files.js';
import { newStatus } from '../../dist/src/model/status/common.js';
import { NO_USAGE } from '../../dist/src/model/usage.js';
import { RunRecord } from '../../dist/src/system/store/records.js';

const START = Date.parse('2030-01-01T22:00:00Z');
const at = (minutes) => new Date(START + minutes * 60_000).toISOString();

export function finding(problem, more = {}) {
  return {
    source: 'critic',
    severity: 'MAJOR',
    file: 'a.js',
    line: 1,
    problem,
    fix: 'Fix it.',
    survived: false,
    ...more,
  };
}

export function round(more = {}) {
  const gates = [{ command: 'npm test', passed: true, detail: '', output: '' }];
  return {
    name: '1',
    tree: 'a'.repeat(40),
    verdict: 'APPROVE',
    gates,
    outOfScope: [],
    findings: [],
    reviewed: true,
    ...more,
  };
}

/** A finished batch. Each plan may give `needs`, `stacksOn`, `diff`, `notes` and fields of its run's status. */
export function writeBatch(home, id, plans, known = {}) {
  const common = { repository: '/srv/checkouts/shop', host: 'host', phase: 'finished', outcome: 'APPROVE' };
  const entries = plans.map(({ needs = [], stacksOn = [], diff, notes = [], title, ...fields }, index) => {
    const number = String(index + 1).padStart(3, '0');
    const plan = { id: number, title: title ?? `Tidy module ${number}`, path: `plans/${number}.md` };
    const record = new RunRecord(home, `${number}-${id}`);
    const phases = ['preflight', 'executing', 'checking', 'reviewing', 'finished'];
    const timeline = phases.map((phase, step) => ({ phase, at: at(index * 3 + [0, 0.5, 4, 5, 6][step]) }));
    const status = {
      ...newStatus({ kind: 'run', id: record.id, title: plan.title, parent: id, ...common }),
      ...{ plan, timeline, startedAt: timeline[0].at, updatedAt: timeline[4].at, branch: `improve/${record.id}` },
      ...{ checkpoint: 'c'.repeat(40), rounds: [round()], planFindings: [], deferred: [] },
      diffstat: { files: 1, insertions: 1, deletions: 0 },
      usage: { inputTokens: 9000, cachedInputTokens: 4000, outputTokens: 500 },
      ...fields,
    };
    record.save(status);
    writeJson(record.path('executor-report.json'), { notes });
    if (diff) writeAtomically(record.path('rounds', status.rounds.at(-1).name, 'candidate.diff'), diff);
    return {
      plan,
      run: record.id,
      own: true,
      needs,
      stacksOn,
      follows: [],
      state: 'approved',
      reason: null,
      usage: NO_USAGE,
    };
  });
  const times = { startedAt: at(0), updatedAt: at(plans.length * 3 + 3) };
  new RunRecord(home, id).save({
    ...newStatus({ kind: 'batch', id, title: 'A night', ...common, ...times, ...known }),
    entries,
  });
}
