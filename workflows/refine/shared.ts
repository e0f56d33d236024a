import type { Call } from '../agents.js';
import type { Ending } from '../session.js';

export const REASONS: Call<unknown>['reasons'] = {
  timeout: 'agent_timeout',
  invalid: 'reply_invalid',
  failed: 'agent_failed',
};

export function editedMeanwhile(file: string, savedAt: string): Ending {
  const detail = `${file} was changed meanwhile, so it was left alone. The refined text is in ${savedAt}`;
  return { outcome: 'STOPPED', reason: 'plan_edited', detail };
}
