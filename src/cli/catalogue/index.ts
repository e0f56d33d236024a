import type { CommandSpec } from '../command.js';
import { AFTERCARE } from './afterwards.js';
import { INSTALLATION } from './installation.js';
import { ADVISOR } from './planning.js';
import { REFINE } from './refine.js';
import { LOOKING, RUNNING, STEERING } from './running.js';

/** Every command, under its heading. The help, the completions and the reference are made from this. */
export const CATALOGUE: Record<string, CommandSpec[]> = {
  Run: RUNNING,
  Look: LOOKING,
  Steer: STEERING,
  Plan: [...ADVISOR, ...REFINE],
  Afterwards: AFTERCARE,
  Installation: INSTALLATION,
};
