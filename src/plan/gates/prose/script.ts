import type { Code } from '../../markdown/blocks.js';
import { isCommand } from '../commands.js';
import { setsApart } from './wording.js';

/** One command of a code block. */
export interface ScriptLine {
  command: string;
  /** What a comment says that it should do, or "". */
  expected: string;
  line: number;
  isConditional: boolean;
}

const SHELL_FENCE = /^(?:sh|bash|zsh|shell|console|shell-session|terminal)$/i;
/** Lines that leave something behind for the next, so that none can be run alone. */
const SHARES_STATE = /<<|^(?:for|if|while|export|source|set|pushd|\.) |^\w+=\S*$|^\w+=["']?\$\(/m;
const VERDICT = /^(?:expect|→|->|exit|no |should|must|all |prints?\b|empty|\d)/i;

export function readScript({ info, text, line }: Code): ScriptLine[] {
  const isShell = SHELL_FENCE.test(info ?? '');
  if (!isShell && !/^(?:text|txt)?$/.test(info ?? '')) return [];
  const [hasPrompts, sharesState] = [/^\$ /m.test(text), SHARES_STATE.test(text)];
  const rows = text.split(/(?<!\\|&&|\|)\n/);
  const found: ScriptLine[] = [];
  let nextLine = line + Number(info !== null);
  let entry = '';
  let mayHaveMoved = false;
  for (const [at, row] of rows.entries()) {
    const start = nextLine;
    nextLine += row.split('\n').length;
    const [command = '', comment = ''] = joined(row)
      .split(/ # ?(?=[^"']*$)/)
      .map((part) => part.trim());
    if (!command || command.startsWith('#') || (hasPrompts && !row.startsWith('$ '))) continue;
    if (/^cd \S+$/.test(command)) {
      entry = `${command.startsWith('cd ..') ? entry : ''}${command} && `;
    } else if (isShell || isCommand(command)) {
      const remark = /^# ?((?:expect|→|->).*)/i.exec(rows[at + 1] ?? '')?.[1] ?? comment;
      const heading = /^#(?! ?(?:expect|→|->))(.*)/i.exec(rows[at - 1] ?? '')?.[1] ?? '';
      const moves = command.startsWith('cd ');
      // After `cd web && npm ci`, the next line may be meant for either folder.
      const isLost = moves ? entry !== '' : mayHaveMoved;
      const isConditional = sharesState || isLost || setsApart(`${heading} ${remark}`);
      found.push({
        command: entry + command,
        expected: VERDICT.test(remark) ? remark : '',
        line: start,
        isConditional,
      });
      mayHaveMoved ||= moves;
    }
  }
  return found;
}

function joined(row: string): string {
  const parts = row.replace(/^\$ /, '').split(/\\?\n/);
  return parts.map((part) => part.trim()).join(' ');
}
