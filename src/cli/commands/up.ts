import type { Installation } from '../../client/index.js';
import type { Answer, Call } from '../command.js';

export default async function up(call: Call<{ foreground?: boolean }>): Promise<Answer> {
  if (call.options.foreground) return serveUntilStopped(call);
  const installation = await call.improve.up(call.args);
  return { json: installation, text: () => describe(installation) };
}

export async function serveUntilStopped({ improve, args, say }: Call<unknown>): Promise<Answer> {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stop.abort());
  await improve.serve({
    repositories: args,
    signal: stop.signal,
    onReady: (installation) => say(describe(installation)),
  });
  return { json: { stopped: true }, text: () => 'Stopped. Running agents go on.' };
}

function describe({ address, ui }: Installation): string {
  return `The worker is serving Temporal at ${address}.${ui ? `\nWeb UI: ${ui}` : ''}`;
}
