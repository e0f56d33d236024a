import type { CommandSpec } from '../command.js';

export const ADVISOR: CommandSpec[] = [];
