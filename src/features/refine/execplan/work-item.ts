// A folder under `.agent/work`, with its meta.json, its execplan.md and perhaps a decision.md.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readSlice, realPathOrNull } from '../../../base/files.js';
import { decodeText } from '../../../base/text/decode.js';
import { encodeLike } from '../../../base/text/stored-text.js';
import { replaceUnlessChanged } from '../plan-file.js';

const MAX_BRIEF_BYTES = 128 * 1024;
const PLANNED = { stage: 'plan', state: 'completed' };
const metaSchema = z.record(z.string(), z.unknown());

/** Null if there is no meta.json, or if it is not a JSON object. */
export function readMeta(item: string): Record<string, unknown> | null {
  try {
    return metaSchema.parse(JSON.parse(readBrief(metaIn(item)) ?? ''));
  } catch {
    return null;
  }
}

export function isPlanned(item: string): boolean {
  const meta = readMeta(item);
  return Object.entries(PLANNED).every(([key, value]) => String(meta?.[key]).trim().toLowerCase() === value);
}

export function updatedAt(item: string): number {
  return Date.parse(String(readMeta(item)?.updated_at)) || statSync(metaIn(item)).mtimeMs;
}

/** Marks the plan as completed now, and keeps the other keys and the layout. False if that could not be done. */
export function stampMeta(item: string, writer: string): boolean {
  const meta = readMeta(item);
  if (!meta) return false;
  const file = realpathSync(metaIn(item));
  const bytes = readFileSync(file);
  const text = decodeText(bytes, file);
  const stamped = { ...meta, ...PLANNED, updated_at: new Date().toISOString().replace(/\.\d+/, '') };
  const json = JSON.stringify(stamped, null, /^[ \t]+(?=")/m.exec(text)?.[0]) + (text.endsWith('\n') ? '\n' : '');
  return replaceUnlessChanged(file, bytes, encodeLike(bytes, json), writer);
}

/** A small text file that goes with a plan, or null if there is none. */
export function readBrief(file: string): string | null {
  return isFile(file) ? decodeText(readSlice(file, 0, MAX_BRIEF_BYTES), file) : null;
}

export function isFile(path: string): boolean {
  return realPathOrNull(path) !== null && statSync(path).isFile();
}

function metaIn(item: string): string {
  return join(item, 'meta.json');
}
