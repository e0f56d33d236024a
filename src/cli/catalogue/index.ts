import type { CommandSpec } from '../command.js';
import { AFTERWARDS } from './afterwards.js';
import { INSTALLATION } from './installation.js';
import { PLANNING_COMMANDS } from './planning.js';
import { REFINE } from './refine.js';
import { LOOKING, RUNNING, STEERING } from './running.js';

/** Every command, under its heading. The help, the completions and the reference are made from this. */
export const CATALOGUE: Record<string, CommandSpec[]> = {
  Run: RUNNING,
  Look: LOOKING,
  Steer: STEERING,
  Plan: [...PLANNING_COMMANDS, ...REFINE],
  Afterwards: AFTERWARDS,
  Installation: INSTALLATION,
};
