// Runs a plan, reads the reviewed change, and commits it only if it is small.
//   node library.mjs PLAN [MAX_LINES]
import { connect, isRun, Refusal } from 'durable-improve';

const [plan = '001', maxLines = '200'] = process.argv.slice(2);
const improve = connect({ onNews: console.error });

try {
  let run = await settle(await improve.execute({ plans: [plan], hold: true }));

  if (isRun(run) && run.reason === 'held' && run.diffstat) {
    console.log((await improve.diff(run.id)).patch);
    const isSmall = run.diffstat.insertions + run.diffstat.deletions <= Number(maxLines);
    if (isSmall) run = await settle(await improve.move(run.id, 'approve'));
  }

  if (isRun(run) && run.checkpoint) console.log(`Committed ${run.checkpoint} on ${run.branch}.`);
  else {
    console.log(`${run.outcome} (${run.reason}). ${run.next ? `To continue, run: ${run.next}` : run.detail}`);
    process.exitCode = 1;
  }
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  console.error(error.message);
  process.exitCode = 2;
} finally {
  await improve.close();
}

/**
 * Follows a run until it waits for a person or ends, and names each phase on the way.
 * @param {import('durable-improve').View} started
 */
function settle(started) {
  let last = '';
  return improve.follow(started.id, {
    from: started.revision,
    onStatus({ phase }) {
      if (phase !== last) console.error(phase);
      last = phase;
    },
  });
}
