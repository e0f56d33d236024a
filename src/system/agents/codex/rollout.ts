import { join } from 'node:path';
import { z } from 'zod';
import { listFolder, readSlice } from '../../../base/files.js';
import type { Usage } from '../../../model/usage.js';
import { usageSchema } from './events.js';

const DAY_MS = 86_400_000;
const WINDOW_BYTES = 256 * 1024;
const tokenCount = z.object({ payload: z.object({ info: z.object({ total_token_usage: usageSchema }) }) });

/**
 * A thread's tokens so far, from Codex's own session file. Events give them only for a completed turn, which leaves
 * out a running or failed one. The file's format is no contract, so anything unexpected gives null.
 */
export function usageSoFar(codexHome: string, thread: string): Usage | null {
  // A thread id starts with its creation time, and the file is under that local date.
  const created = Number.parseInt(thread.replace('-', '').slice(0, 12), 16);
  try {
    const file = [0, -DAY_MS, DAY_MS]
      .map((shift) => join(codexHome, 'sessions', ...new Date(created + shift).toISOString().slice(0, 10).split('-')))
      .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
      .find((path) => path.endsWith(`${thread}.jsonl`));
    const lines = file ? readSlice(file, -WINDOW_BYTES, WINDOW_BYTES).toString().split('\n').slice(0, -1) : [];
    const last = lines.findLast((line) => line.includes('"total_token_usage"'));
    return last ? tokenCount.parse(JSON.parse(last)).payload.info.total_token_usage : null;
  } catch {
    return null;
  }
}
