import { oneLine, plain } from '../../base/text/plain.js';
import type { Verification } from '../../work/combine/verify.js';
import { type Answer, type Call, EXIT } from '../command.js';
import { untilInterrupted } from '../interrupt.js';
import { indent } from '../render/format.js';
import { gateLines, mark } from '../render/gate.js';
import { styleFor } from '../render/style.js';

export default function verify(call: Call<{ gates?: boolean }>): Promise<Answer> {
  const [commit = '', repository] = call.args;
  return untilInterrupted(call, async (attempt) => {
    const found = await call.improve.verify({ commit, repository, ...call.options }, attempt);
    return { json: found, text: () => render(found), code: found.verified ? EXIT.ok : EXIT.failed };
  });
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
