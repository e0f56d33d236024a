import type { Answer, Call } from '../command.js';
import { renderList, statusAnswer } from '../render/status.js';
import { styleFor } from '../render/style.js';

const LATEST = 20;

export default async function status({ improve, args: [id], options }: Call<{ all?: boolean }>): Promise<Answer> {
  if (id !== undefined) return statusAnswer(await improve.status(id));
  const views = await improve.list();
  const shown = views.filter(({ phase }, index) => options.all || index < LATEST || phase !== 'finished');
  const notes = [
    !views.length && 'No runs yet. To start one, run: improve execute PLAN',
    shown.length < views.length && `To list ${views.length - shown.length} older ones too, run: improve status --all`,
    views.find(({ stalled }) => stalled)?.stalled,
  ];
  return {
    json: views,
    text: () => [renderList(shown, styleFor(process.stdout)), ...notes].filter(Boolean).join('\n\n'),
  };
}
