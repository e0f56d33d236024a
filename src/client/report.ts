import * as z from 'zod';
import { validate } from '../base/validate.js';
import type { Account } from '../features/report/account.js';
import { gatherAccount } from '../features/report/gather.js';
import { renderPage } from '../features/report/html/page.js';
import { renderMarkdown } from '../features/report/markdown.js';
import type { Caller } from './caller.js';
import { localStatus } from './status.js';

const RENDERERS = { markdown: renderMarkdown, html: renderPage };

export type ReportFormat = keyof typeof RENDERERS;

/** The account of a run or a batch, as data and as text. It reads the records, and needs no server. */
export async function report(
  caller: Caller,
  id?: string,
  format: ReportFormat = 'markdown',
): Promise<{ account: Account; text: string }> {
  const render = RENDERERS[validate(z.enum(['markdown', 'html']), format, 'The format')];
  const account = gatherAccount(caller.home, caller.env, await localStatus(caller, id));
  return { account, text: render(account) };
}
