import { spawn } from 'node:child_process';
import { findProgram, isExecutable } from '../../base/programs.js';
import type { UiRequest } from '../../client/ui.js';
import type { Answer, Call } from '../command.js';
import { isTerminal } from '../render/style.js';

type Flags = Pick<UiRequest, 'filter'> & { open: boolean };

export default async function ui({ improve, args: [id], options, json, say }: Call<Flags>): Promise<Answer> {
  const links = await improve.ui({ id, filter: options.filter });
  if (!id && !options.filter) say(`For a shorter list, add --filter ${Object.keys(links.filters).join('|')}`);
  if (options.open && !json && isTerminal(process.stdout) && !openInBrowser(links.url)) {
    say('No browser was found. Open this address yourself, or set BROWSER.');
  }
  return { json: links, text: () => links.url };
}

function openInBrowser(url: string): boolean {
  const name = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  const program = name.startsWith('/') && isExecutable(name) ? name : findProgram(name, process.env);
  if (program)
    spawn(program, [url], { detached: true, stdio: 'ignore' })
      .on('error', () => {})
      .unref();
  return program !== null;
}
