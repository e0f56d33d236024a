import { execFileSync } from 'node:child_process';
import { Client, Connection } from '@temporalio/client';

/** A client of the lab's embedded server, as any program on the machine could make one. */
export async function temporalClient(t, lab) {
  const connection = await Connection.connect({ address: (await lab.improve.up()).address });
  t.after(() => connection.close());
  return new Client({ connection });
}

/** Sends `approve` as a Signal, without the improve command, and follows the run to its next wait or its end. */
export async function approveThroughThePort(t, lab, { id, revision }, payload) {
  await (await temporalClient(t, lab)).workflow.getHandle(id).signal('approve', payload);
  return lab.settle({ id, revision: revision + 1 });
}

/** A workflow's whole history as text, with its payloads decoded. */
export async function historyText(client, id) {
  const { events } = await client.workflow.getHandle(id).fetchHistory();
  const flatten = (value) => {
    if (value instanceof Uint8Array) return Buffer.from(value).toString();
    return value && typeof value === 'object' ? Object.values(value).map(flatten).join(' ') : String(value);
  };
  return flatten(events);
}

/** The ids of the Temporal servers that are running on the lab's database. */
export function serversOf(lab) {
  const isServer = ({ args }) =>
    /^\S+ server start-dev /.test(args) && args.includes(`${lab.env.IMPROVE_HOME}/server/`);
  return liveProcesses()
    .filter(isServer)
    .map(({ pid }) => pid);
}

/** The ids of a process group's members. */
export function processesIn(leader) {
  return liveProcesses()
    .filter(({ group }) => group === leader)
    .map(({ pid }) => pid);
}

function liveProcesses() {
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,pgid=,state=,args='], { maxBuffer: 1 << 26 });
  const rows = [...String(table).matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)$/gm)];
  return rows.map(([, pid, group, args]) => ({ pid: Number(pid), group: Number(group), args }));
}
