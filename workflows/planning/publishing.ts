import { shellWord } from '../../src/base/text/plain.js';
import type { Advisor, Step } from './session.js';

/** An issue that cannot be published is a warning: the plan is saved, and may still be executed. */
export async function publish(advisor: Advisor): Step {
  const { session, policy } = advisor;
  if (!policy.issues || !advisor.ready().length) return;
  session.enter('publishing');
  for (const { key, path } of advisor.ready()) {
    const attempt = (confirmed: boolean) => session.step('Publish an issue', (on) => on.publishPlan(key, confirmed));
    let result = await attempt(false);
    if ('sensitiveIn' in result) {
      const risk = `${path} may describe a weakness, and ${result.sensitiveIn} is public.`;
      if (await advisor.confirm('sensitive_issue', `${risk} Approve to publish it, or reject to keep it local.`)) {
        result = await attempt(true);
      } else {
        const later = `improve review-plan --issues ${shellWord(String(path))}`;
        session.warn([`${risk} It was not published. To be asked again, run: ${later}`]);
      }
    }
    if ('issue' in result) advisor.notePlan(key, result);
    if ('failure' in result) session.warn([result.failure]);
  }
  return undefined;
}
