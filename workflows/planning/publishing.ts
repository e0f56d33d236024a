import { shellWord } from '../../src/base/text/plain.js';
import type { Planning, Step } from './session.js';

/** An issue that cannot be published is a warning: the plan is saved, and may still be executed. */
export async function publish(planning: Planning): Step {
  const { session, policy } = planning;
  if (!policy.issues || !planning.ready().length) return;
  session.enter('publishing');
  for (const { key, path } of planning.ready()) {
    const attempt = (confirmed: boolean) => session.step('Publish an issue', (on) => on.publishPlan(key, confirmed));
    let result = await attempt(false);
    if ('sensitiveIn' in result) {
      const risk = `${path} may describe a weakness, and ${result.sensitiveIn} is public.`;
      if (await planning.confirm('sensitive_issue', `${risk} Approve to publish it, or reject to keep it local.`)) {
        result = await attempt(true);
      } else {
        const later = `improve review-plan --issues ${shellWord(String(path))}`;
        session.warn([`${risk} It was not published. To be asked again, run: ${later}`]);
      }
    }
    if ('issue' in result) planning.notePlan(key, result);
    if ('failure' in result) session.warn([result.failure]);
  }
  return undefined;
}
