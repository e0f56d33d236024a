import { plain } from '../../base/text/plain.js';
import { type Answer, type Call, EXIT } from '../command.js';
import { table } from '../render/format.js';
import { styleFor } from '../render/style.js';

export default async function doctor({ improve }: Call): Promise<Answer> {
  const checks = await improve.doctor();
  const { green, yellow, red } = styleFor(process.stdout);
  const marks = { ok: green('✓'), warning: yellow('!'), failed: red('✗') };
  const ok = checks.every(({ status }) => status !== 'failed');
  return {
    json: { ok, checks },
    text: () => table(checks.map(({ name, status, detail }) => [`${marks[status]} ${name}`, plain(detail)])).join('\n'),
    code: ok ? EXIT.ok : EXIT.failed,
  };
}
