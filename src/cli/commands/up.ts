import { Refusal } from '../../base/errors.js';
import type { Installation } from '../../client/index.js';
import { SERVICE_MANAGERS, serviceUnit } from '../../features/setup/unit.js';
import type { Answer, Call } from '../command.js';

/** EX_TEMPFAIL. A service manager restarts what fails, and leaves what `improve down` has stopped. */
const START_AGAIN = 75;

export default async function up(
  call: Call<{ foreground?: boolean; unit?: string | true; metrics?: string }>,
): Promise<Answer> {
  if (call.options.unit) return printUnit(call, call.options.unit);
  if (call.options.foreground) return serveUntilStopped(call);
  const installation = await call.improve.up(call.args);
  return { json: installation, text: () => describe(installation) };
}

export async function serveUntilStopped({ improve, args, options, say }: Call<{ metrics?: string }>): Promise<Answer> {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stop.abort());
  const { replaced } = await improve.serve({
    metrics: options.metrics,
    onLine: say,
    repositories: args,
    signal: stop.signal,
    onReady: (installation) => say(describe(installation)),
  });
  if (replaced)
    return { json: { stopped: true, replaced }, text: () => 'Another version has taken over.', code: START_AGAIN };
  return { json: { stopped: true }, text: () => 'Stopped. Running agents go on.' };
}

function printUnit({ improve, say }: Call<unknown>, choice: string | true): Answer {
  const wanted = choice === true ? (process.platform === 'darwin' ? 'launchd' : 'systemd') : choice;
  const manager = SERVICE_MANAGERS.find((name) => name === wanted);
  if (!manager) throw new Refusal('bad_input', `--unit takes systemd or launchd, not "${wanted}".`);
  const unit = serviceUnit(manager, String(process.argv[1]), { ...process.env, IMPROVE_HOME: improve.home });
  if (unit.note) say(unit.note);
  say(`Save this as ${unit.path}. To enable it, run: ${unit.enable}`);
  return { json: unit, text: () => unit.text };
}

function describe({ address, ui }: Installation): string {
  return `The worker is serving Temporal at ${address}.${ui ? `\nWeb UI: ${ui}` : ''}`;
}
