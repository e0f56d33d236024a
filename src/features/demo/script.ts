// The demo's canned model. Its first try has a real defect that the tests miss, and its revision fixes it.
import { readFileSync } from 'node:fs';
import { packagePath } from '../../base/package.js';
import type { ModelTurn, Play } from './scripted-model.js';

const FILES = ['src/split.js', 'test/split.test.js'];
export const APPROVAL = { verdict: 'APPROVE', findings: [] };
const TRY_THIRDS = `node -p "require('./src/split.js').splitBill(10000, 3)"`;

const LOST_CENT = {
  severity: 'BLOCKER',
  file: 'src/split.js',
  line: 4,
  problem:
    'splitBill(10000, 3) gives 3333 three times, so a cent is lost. The tests pass only because their bills divide evenly.',
  script: `node -e "
const shares = require('./src/split.js').splitBill(10000, 3);
const paid = shares.reduce((sum, share) => sum + share);
console.log(shares.join(' + '), '=', paid);
process.exit(paid === 10000 ? 0 : 1)"`,
  fix: 'Round down, give the first people one more cent each until the remainder is gone, and test an uneven bill.',
};

export function demoScript({ role, number }: ModelTurn): Play {
  if (role === 'executor') return edit(number === 1 ? 'first-try' : 'revision', FILES);
  if (role !== 'critic') return { commands: ['git diff --cached --stat'], reply: APPROVAL };
  return {
    commands: ['cat src/split.js', TRY_THIRDS],
    reply: number === 1 ? { verdict: 'NEEDS_REVISION', findings: [LOST_CENT] } : APPROVAL,
  };
}

/** An executor's turn that writes these files as `examples/demo/edits/VERSION` has them. */
export function edit(version: string, files: string[]): Play {
  const write = (file: string): string =>
    `cat > ${file} <<'END'\n${readFileSync(packagePath(`examples/demo/edits/${version}/${file}`))}END`;
  return {
    commands: [...files.map(write), 'node --test'],
    reply: {
      status: 'COMPLETE',
      steps: ['Wrote the code and its tests; node --test passes.'],
      stoppedBecause: null,
      filesChanged: files,
      notes: [],
    },
  };
}
