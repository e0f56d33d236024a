import { Refusal } from '../../base/errors.js';
import type { ScheduleRequest } from '../../client/index.js';
import type { Answer, Call } from '../command.js';
import { renderSchedules } from '../render/schedules.js';

type Flags = Omit<ScheduleRequest, 'name' | 'audit'> & { audit?: string | true };

const DONE = {
  trigger: 'Fired, unless its last firing is still running. To see it, run: improve status',
  pause: 'Paused.',
  unpause: 'Unpaused.',
  remove: 'Removed, with its saved environment.',
};

export default async function schedule({ improve, args: [action, name], options }: Call<Flags>): Promise<Answer> {
  if (action === 'list') {
    const all = await improve.schedules();
    return {
      json: all,
      text: () =>
        renderSchedules(all) || 'No schedules. To add one, run: improve schedule add nightly --cron "0 3 * * *"',
    };
  }
  const change = (Object.keys(DONE) as (keyof typeof DONE)[]).find((known) => known === action);
  if (!change && action !== 'add' && action !== 'edit') {
    throw new Refusal('usage', `"${action}" is not an action. Use add, edit, list, trigger, pause, unpause or remove.`);
  }
  if (!name) throw new Refusal('usage', `"schedule ${action}" needs the schedule's name, such as nightly.`);
  if (change) {
    const changed = await improve.changeSchedule(name, change);
    const isHeldUp = change === 'trigger' && changed.isHeldUp;
    return { json: changed, text: () => (isHeldUp ? renderSchedules([changed]) : DONE[change]) };
  }

  const audit = options.audit === true ? [] : options.audit?.split(/\s+/).filter(Boolean);
  if (action === 'edit') {
    const edited = await improve.editSchedule({ ...options, name, audit });
    return { json: edited, text: () => renderSchedules([edited]) };
  }
  const added = await improve.addSchedule({ ...options, name, audit });
  return {
    json: added,
    text: () =>
      `${renderSchedules([added])}\n\nIt fires only while Improve is up. To keep it up across reboots, run: improve up --unit`,
  };
}
