// Times `improve check --json`, start-up included, on generated plans of the usual size.
// Usage: npm run build && node bench/check.js [COUNT…]
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../dist/src/cli/improve.js', import.meta.url));
const RUNS = 3;
/** Plans are written in rounds, each against the commit of its day. */
const PLANS_PER_COMMIT = 20;
const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 1000];

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const count of counts) {
  const folder = mkdtempSync(join(tmpdir(), 'improve-bench-'));
  try {
    const repository = join(folder, 'repository');
    const bytes = makeRepository(repository, count);
    const seconds = Array.from({ length: RUNS }, () => timeCheck(repository, join(folder, 'home'), count));
    const median = seconds.sort((a, b) => a - b)[RUNS >> 1];
    console.log(
      `${count} plans of ${(bytes / count / 1024).toFixed(1)} KiB: ${median.toFixed(2)} s (median of ${RUNS})`,
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function timeCheck(cwd, home, count) {
  const options = { cwd, env: { ...process.env, IMPROVE_HOME: home }, maxBuffer: 2 ** 28 };
  const start = performance.now();
  const output = execFileSync(process.execPath, [CLI, 'check', '--json'], options);
  const seconds = (performance.now() - start) / 1000;
  const understood = JSON.parse(output).filter(({ gates }) => gates.length === 5).length;
  if (understood !== count) throw new Error(`Only ${understood} of ${count} plans gave their five gates.`);
  return seconds;
}

/** Returns the size of its plans in bytes. */
function makeRepository(cwd, count) {
  const settings = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', '-c', 'commit.gpgsign=false'];
  const git = (...args) => execFileSync('git', [...settings, ...args], { cwd, encoding: 'utf8' }).trim();
  const write = (path, text) => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
    return Buffer.byteLength(text);
  };
  const ids = Array.from({ length: count }, (_, at) => String(at + 1).padStart(3, '0'));
  const rows = ids.map((id) => `| [${id}](${id}-retry.md) | Retry in service ${id} | P2 | TODO |`);
  let bytes = 0;
  write('plans/README.md', ['| Plan | Title | Priority | Status |', '|---|---|---|---|', ...rows, ''].join('\n'));
  git('init', '--quiet');
  for (let first = 0; first < count; first += PLANS_PER_COMMIT) {
    const round = ids.slice(first, first + PLANS_PER_COMMIT);
    for (const id of round) write(`src/service${id}/send.ts`, 'export const send = () => giveUp();\n');
    git('add', 'src');
    git('commit', '--quiet', '--message', 'Add services');
    const commit = git('rev-parse', '--short', 'HEAD');
    for (const [at, id] of round.entries()) bytes += write(`plans/${id}-retry.md`, plan(id, round[at - 1], commit));
  }
  return bytes;
}

function plan(id, previous, commit) {
  const folder = `src/service${id}`;
  const prose = `The sender in \`${folder}/send.ts\` calls \`giveUp()\` at the **first** error, so a short outage
loses the upload and the user has to start again. The queue (see \`Queue.push\`) already keeps the payload, and
the server ignores a repeated request, which makes a second attempt safe. Keep the public signature as it is.`;
  const step = (number) => `### Step ${number}: Handle failure ${number}

${prose}

\`\`\`ts
${'const delay = Math.min(limit, base * 2 ** attempt);\n'.repeat(8)}\`\`\`

- Treat a timeout like any other *passing* error.
- Log the attempt through \`log.warn\`, without the payload.

**Verify**: \`npm test -- service${id}\` → all pass.
`;
  return `# Plan ${id}: Retry in service ${id}

## Status

- **Priority**: P2
- **Depends on**: ${previous ?? 'none'}
- **Planned at**: commit \`${commit}\`

## Current state

${`- \`${folder}/send.ts:1\` — ${prose}\n`.repeat(6)}
## Commands you will need

| Purpose | Command | Expected |
|---|---|---|
| Install | \`npm ci\` | exit 0 |
| Typecheck | \`npm run typecheck\` | no errors |
| Tests | \`npm test\` | all pass |

## Scope

**In scope**:
- \`${folder}/send.ts\` (the loop)
- \`${folder}/{backoff,backoff.test}.ts\` (create)

**Out of scope**:
- \`src/queue/\` — it has a plan of its own.

## Steps

${[1, 2, 3, 4, 5, 6, 7, 8].map(step).join('\n')}
## Done criteria

- [ ] \`npm run typecheck\` and \`npm run lint\` exit 0
- [ ] \`npm test\` exits 0; four new tests cover the delays
- [ ] \`grep -rn "giveUp" ${folder}/\` returns no matches
- [ ] \`grep -c "backoff" ${folder}/send.ts\` ≥ 1
- [ ] Each retry is logged once
- [ ] Only in-scope files changed

## STOP conditions

- The server turns out to act on a repeated request.
`;
}
