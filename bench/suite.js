// Plans in a project whose tests take time. The delays stand for a 60 s suite, a 120 s executor and 90 s reviews, at a
// quarter of their size. A plan's floor is those three, one after another.
import { setTimeout as sleep } from 'node:timers/promises';
import { openLab } from '../tests/support/lab.js';
import { approves, planOf, works } from '../tests/support/plays.js';
import { floorFor } from './floor.js';
import { timed } from './support.js';

const [SUITE_MS, EXECUTOR_MS, REVIEW_MS] = [15_000, 30_000, 22_000];
export const FLOOR_MS = SUITE_MS + EXECUTOR_MS + REVIEW_MS;
const GATE = 'sh suite.sh';

/** Each plan changes a module and adds to its test, so that it needs every pass of the proof. */
export async function timePlansWithASuite(t) {
  const edit = (id) =>
    works(`echo 'exports.n = 2;' > src/${id}.js`, `echo '${assertion(id, '=== 2')}' >> tests/${id}.test.js`);
  const review = () => sleep(REVIEW_MS, approves());
  const roles = { executor: (turn) => sleep(EXECUTOR_MS, edit(planOf(turn))), advisor: review, critic: review };
  const lab = await openLab(t, { ownHome: true, roles });
  const ids = Array.from({ length: 11 }, (_, at) => String(at + 1).padStart(3, '0'));
  const plans = ids.map((id) => {
    lab.write(`src/${id}.js`, 'exports.n = 1;\n');
    lab.write(`tests/${id}.test.js`, `${assertion(id, '> 0')}\n`);
    return lab.plan({ id, scope: [`src/${id}.js`, `tests/${id}.test.js`], done: [`\`${GATE}\` exits 0`] });
  });
  lab.write(
    'suite.sh',
    `sleep ${SUITE_MS / 1000}; node -e 'for (const name of fs.readdirSync("tests")) require("./tests/" + name)'\n`,
  );
  lab.commit();
  await lab.cli(['up']);

  const execute = (...named) =>
    timed(async () => {
      const { code, json, stdout } = await lab.cli(['execute', ...named, '--json'], { timeout: 3_600_000 });
      if (code !== 0 || !(json.runs ?? [json]).every(({ proof }) => proof.proven))
        throw new Error(stdout.slice(0, 3000));
    });
  return {
    first: await execute(ids[0]),
    later: await execute(ids[1]),
    eight: await execute(...ids.slice(2, 10)),
    script: await timed(await floorFor(lab, ids[10], plans[10], GATE)),
  };
}

function assertion(id, comparison) {
  return `require("node:assert").ok(require("../src/${id}.js").n ${comparison});`;
}
