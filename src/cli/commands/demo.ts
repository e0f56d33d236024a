import { connect } from '../../client/index.js';
import { setStage } from '../../demo/stage.js';
import { isSettled } from '../../run/status.js';
import { plain, shellWord } from '../../text/plain.js';
import type { Answer, Call } from '../command.js';
import { exitCodeOf, statusAnswer, watch } from '../following.js';

const SCRIPTED =
  'The model is SCRIPTED: its words are canned and no token is spent. Codex, its sandbox, git, the tests and Temporal are real.';

export default async function demo(call: Call<{ live?: boolean }>): Promise<Answer> {
  const { improve, options, say } = call;
  const stage = await setStage(improve.home, process.env, !!options.live);
  try {
    say(options.live ? 'This uses your own Codex sign-in, and spends tokens.' : SCRIPTED);
    // With the caller's own environment, since the worker outlives the demo.
    const { ui } = await improve.up([stage.repository]);
    say(`Repository: ${stage.repository}\n`);

    const staged = connect({ env: stage.env, cwd: stage.repository, onNews: say });
    const started = await staged.execute({ plans: ['001'] });
    const followed = await watch({ ...call, improve: staged }, started);
    // The scripted model ends with this process, so the run cannot go on without it.
    const view = isSettled(followed) || options.live ? followed : await staged.cancel(started.id);

    const answer = statusAnswer(view);
    const command = process.env.npm_lifecycle_event === 'demo' ? 'npm run improve --' : 'improve';
    const closing = [
      `The example is in ${shellWord(stage.repository)}.`,
      ui && `Web UI: ${ui}/namespaces/default/workflows/${view.id}`,
      `To stop the server and the worker, run: ${command} down`,
    ];
    return {
      json: { ...view, ui, scripted: !options.live },
      text: () => `${answer.text()}\n\n${plain(closing.filter(Boolean).join('\n'))}`,
      code: exitCodeOf(view, false),
    };
  } finally {
    stage.close();
  }
}
