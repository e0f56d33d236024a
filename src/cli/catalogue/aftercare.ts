import type { CommandSpec } from '../command.js';

export const AFTERCARE: CommandSpec[] = [];
