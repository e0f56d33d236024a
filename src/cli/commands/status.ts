import type { Answer, Call } from '../command.js';
import { renderOverview } from '../render/overview.js';
import { statusAnswer } from '../render/status.js';

export default async function status({ improve, args: [id], options, json }: Call<{ all?: boolean }>): Promise<Answer> {
  if (id !== undefined) return statusAnswer(await improve.status(id));
  if (json) return { json: await improve.list(), text: () => '' };
  const overview = await improve.overview();
  return { json: overview, text: () => renderOverview(overview, !!options.all) };
}
