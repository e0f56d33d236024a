import { Client, Connection } from '@temporalio/client';

/** A client of the lab's embedded server, as any program on the machine could make one. */
export async function temporalClient(t, lab) {
  const connection = await Connection.connect({ address: (await lab.improve.up()).address });
  t.after(() => connection.close());
  return new Client({ connection });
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
