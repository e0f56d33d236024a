import type { CommandSpec } from '../command.js';

export const REFINE: CommandSpec[] = [];
