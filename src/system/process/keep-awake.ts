import { type ChildProcess, spawn } from 'node:child_process';
import { isTurnedOff } from '../../base/environment.js';
import { type Env, findProgram } from '../../base/programs.js';

/** Each keeps the machine awake for as long as `cat` runs, which ends with the process that holds its input. */
const [PROGRAM, ...ARGUMENTS] =
  process.platform === 'darwin'
    ? ['caffeinate', '-i', '-s', 'cat']
    : ['systemd-inhibit', '--what=sleep:idle', '--who=Improve', '--why=A run is at work', 'cat'];

/** Returns a switch. A machine that has no such program, or refuses, is not asked again until the next time it is on. */
export function sleepBlocker(env: Env): (isOn: boolean) => void {
  const program = isTurnedOff(env.IMPROVE_KEEP_AWAKE) ? null : findProgram(String(PROGRAM), env);
  let blocker: ChildProcess | null = null;
  return (isOn) => {
    if (isOn && program)
      blocker ??= spawn(program, ARGUMENTS, { env, stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {});
    if (isOn) return;
    blocker?.stdin?.destroy();
    blocker?.kill();
    blocker = null;
  };
}
