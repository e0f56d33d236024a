// Loaded into a worker through NODE_OPTIONS. It kills the worker, the server or both at an exact point of an activity.
import { appendFileSync, readdirSync, readFileSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const folder = process.env.CRASH_TRAPS;
const note = (event) =>
  appendFileSync(join(folder, '../crashes.log'), `${JSON.stringify({ at: Date.now(), ...event })}\n`);

if (folder && process.argv[1]?.endsWith('worker/main.js')) {
  const { Worker } = await import('@temporalio/worker');
  const create = Worker.create.bind(Worker);
  Worker.create = (options) => {
    const activities = Object.entries(options.activities).map(([name, activity]) => [name, withTraps(name, activity)]);
    return create({ ...options, activities: Object.fromEntries(activities) });
  };
}

function withTraps(name, activity) {
  return async (...args) => {
    const call = `${name} ${JSON.stringify(args)}`;
    note({ event: 'start', name });
    const trap = takeTrap(call);
    let sprung = false;
    const spring = () => {
      if (!trap || sprung) return;
      sprung = true;
      kill(trap);
    };
    if (trap?.moment === 'before') spring();
    if (trap?.moment === 'during') setTimeout(spring, trap.delayMs);
    try {
      return await activity(...args);
    } finally {
      // Its effect is on disk, and the server has not heard of it.
      spring();
    }
  };
}

function takeTrap(call) {
  for (const name of readdirSync(folder)) {
    const trap = JSON.parse(readFileSync(join(folder, name), 'utf8'));
    if (new RegExp(trap.pattern).test(call)) return { ...trap, file: join(folder, name) };
  }
}

function kill({ file, victim, point, moment }) {
  try {
    unlinkSync(file);
  } catch {
    // Another attempt of the same activity has sprung it.
    return;
  }
  const { temporal } = JSON.parse(readFileSync(join(process.env.IMPROVE_HOME, 'server/state.json'), 'utf8'));
  note({ event: 'kill', point, moment, victim });
  if (victim !== 'worker') {
    try {
      process.kill(temporal.pid, 'SIGKILL');
    } catch {
      note({ event: 'server was down already' });
    }
  }
  if (victim !== 'server') process.kill(process.pid, 'SIGKILL');
}
