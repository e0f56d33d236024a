import { countOf, oneLine } from '../src/base/text/plain.js';
import type { IntegrateInput } from '../src/model/inputs.js';
import { type IntegrationStatus, isLeftOut } from '../src/model/status/integrate.js';
import type { Suspect } from '../src/work/combine/gates.js';
import { open } from './activities.js';
import { type Ending, Session } from './session.js';

type Integration = Session<IntegrationStatus>;

/** Checkpoints that passed one by one, tried together: merge → every plan's gates → who broke those that fail. */
export async function integrate(input: IntegrateInput): Promise<IntegrationStatus> {
  const session = new Session(await open(input, (on, execution) => on.openIntegration(input, execution)));

  return session.conclude(async () => {
    await merge(session);
    const suspects = await check(session);
    if (suspects.length) await findCulprits(session, suspects);
    return endingOf(session.status);
  });
}

async function merge(session: Integration): Promise<void> {
  session.enter('merging');
  const merges = await session.step('Merge the checkpoints', (on) => on.mergeCheckpoints());
  const plans = session.status.plans.map((plan, index) => {
    const { state, against, paths } = merges[index] ?? plan;
    return { ...plan, state, against, paths };
  });
  session.note({ plans, commit: merges.at(-1)?.tip ?? null });
}

async function check(session: Integration): Promise<Suspect[]> {
  session.enter('checking');
  const { gates, suspects } = await session.step('Gates on the combined tree', (on) => on.checkCombined());
  session.note({ gates, failures: suspects.map(({ failure }) => failure) });
  return suspects;
}

async function findCulprits(session: Integration, suspects: Suspect[]): Promise<void> {
  session.enter('bisecting');
  for (const [index, { member, gate, failure }] of suspects.entries()) {
    const blame = await session.step(`Find what breaks ${oneLine(failure.command, 80)}`, (on) =>
      on.blameGate(member, gate),
    );
    session.note({ failures: session.status.failures.with(index, { ...failure, ...blame }) });
  }
}

function endingOf({ plans, gates: { passed, failed } }: IntegrationStatus): Ending {
  const merged = plans.filter((plan) => !isLeftOut(plan)).length;
  const reason = merged < plans.length ? 'merge_conflict' : failed ? 'gates_failed' : null;
  const detail = `${merged} of ${countOf(plans.length, 'checkpoint')} merged; ${passed} of ${countOf(passed + failed, 'gate')} passed on the combined tree.`;
  return { outcome: reason ? 'BLOCK' : 'DONE', reason, detail };
}
