import { Refusal } from '../../base/errors.js';
import { shellWord } from '../../base/text/plain.js';
import type { Answer, Call } from '../command.js';

export default async function report({
  improve,
  args: [id],
  options,
  json,
}: Call<{ html?: boolean }>): Promise<Answer> {
  const format = options.html ? 'html' : 'markdown';
  const { account, text } = await improve.report(id, format);
  if (options.html && !json && process.stdout.isTTY) {
    const command = `improve report ${shellWord(account.id)} --html > report.html`;
    throw new Refusal('usage', `The page is for a browser. To save it, run: ${command}`);
  }
  return { json: { ...account, [format]: text }, text: () => text };
}
