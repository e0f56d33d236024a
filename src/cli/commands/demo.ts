import { plain, shellWord } from '../../base/text/plain.js';
import { connect } from '../../client/index.js';
import { removeOlderDemos } from '../../features/clean/space.js';
import { setStage } from '../../features/demo/stage.js';
import { Home } from '../../system/store/home.js';
import { type Answer, type Call, EXIT } from '../command.js';
import { type FollowFlags, followRun } from '../following.js';
import { statusAnswer } from '../render/status.js';

const EARLIER_DEMOS_KEPT = 2;

const SCRIPTED =
  'The model is SCRIPTED: its words are canned and no token is spent. Codex, its sandbox, git, the tests and Temporal are real.';

export default async function demo(call: Call<FollowFlags & { live?: boolean; audit?: boolean }>): Promise<Answer> {
  const { improve, options, say } = call;
  const home = new Home({ IMPROVE_HOME: improve.home });
  await removeOlderDemos(home, EARLIER_DEMOS_KEPT);
  const stage = await setStage(home, process.env, options);
  try {
    say(options.live ? 'This uses your own Codex sign-in, and spends tokens.' : SCRIPTED);
    // With the caller's own environment, since the worker outlives the demo.
    const { ui } = await improve.up([stage.repository]);
    say(`Repository: ${stage.repository}\n`);

    const staged = connect({ ...stage.choice, env: stage.env, cwd: stage.repository, onNews: say });
    const started = await (options.audit
      ? staged.auditAndExecute({ audit: ['quick'], wait: 0 })
      : staged.execute({ plans: ['001'] }));
    const answer = await followRun({ ...call, improve: staged }, started);
    // The scripted model ends with this process, so the run cannot go on without it.
    if (answer.code === EXIT.interrupted && !options.live)
      return { ...statusAnswer(await staged.cancel(started.id)), code: answer.code };

    const command = process.env.npm_lifecycle_event === 'demo' ? 'npm run improve --' : 'improve';
    const closing = [
      `The example is in ${shellWord(stage.repository)}.`,
      ui && `Web UI: ${ui}/namespaces/default/workflows/${started.id}`,
      `To stop the server and the worker, run: ${command} down`,
    ];
    return {
      json: { ...(answer.json as object), ui, scripted: !options.live },
      text: () => `${answer.text()}\n\n${plain(closing.filter(Boolean).join('\n'))}`,
      code: answer.code,
    };
  } finally {
    stage.close();
  }
}
