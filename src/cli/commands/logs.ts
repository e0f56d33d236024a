import type { Answer, Call } from '../command.js';
import { indent } from '../render/format.js';
import { styleFor } from '../render/style.js';

export default async function logs({ improve, args: [id = ''] }: Call): Promise<Answer> {
  const jobs = await improve.logs(id);
  const { bold, dim } = styleFor(process.stdout);
  const sections = jobs.map(({ label, state, text, folder }) =>
    `${bold(label)} ${dim(`(${state}) ${folder}`)}\n${indent(text)}`.trimEnd(),
  );
  return { json: jobs, text: () => sections.join('\n\n') || 'It has run no job of its own.' };
}
