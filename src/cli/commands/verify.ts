import { oneLine, plain } from '../../base/text/plain.js';
import type { Verification } from '../../features/verify/verify.js';
import { type Answer, type Call, EXIT } from '../command.js';
import { indent } from '../render/format.js';
import { gateLines, mark } from '../render/integrate.js';
import { styleFor } from '../render/style.js';

export default async function verify({
  improve,
  args: [commit = '', repository],
  options,
  say,
}: Call<{ gates?: boolean }>): Promise<Answer> {
  // Gates are detached jobs, which Ctrl-C would not reach by itself.
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => interrupt.abort());
  try {
    const found = await improve.verify({ commit, repository, ...options }, { signal: interrupt.signal, report: say });
    return { json: found, text: () => render(found), code: found.verified ? EXIT.ok : EXIT.failed };
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    const message = 'Interrupted. Nothing was verified.';
    return { json: { error: { code: 'interrupted', message } }, text: () => message, code: EXIT.interrupted };
  }
}

function render({ commit, verified, plan, checks, gates, deferred }: Verification): string {
  const style = styleFor(process.stdout);
  const verdict = verified ? style.green('VERIFIED') : style.red('NOT VERIFIED');
  return [
    `${verdict}  ${commit.slice(0, 10)}  ${style.bold(oneLine(plan?.title ?? ''))}`.trimEnd(),
    '',
    ...checks.map(({ passed, detail }) => `${mark(passed, style)} ${plain(detail)}`),
    ...(gates ?? []).map((gate) => indent(gateLines(gate, style))),
    ...(verified && deferred.length
      ? ['', 'Not checked by code:', ...deferred.map((text) => `  - ${oneLine(text)}`)]
      : []),
  ].join('\n');
}
