import { join } from 'node:path';
import * as z from 'zod';
import { listFolder, readSlice } from '../../../base/files.js';
import type { Usage } from '../../../model/usage.js';
import { usageSchema } from './events.js';

const DAY_MS = 86_400_000;
const WINDOW_BYTES = 256 * 1024;
const total = z.object({ payload: z.object({ info: z.object({ total_token_usage: usageSchema }) }) });
/** Only this one counts the provider's own compaction. Older versions do not write it. */
const exact = z.object({ payload: z.object({ thread_token_usage: usageSchema }) });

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
    const last = (type: string, key: string): unknown =>
      JSON.parse(lines.findLast((line) => line.slice(0, 200).includes(`"${type}"`) && line.includes(key)) ?? 'null');
    return mostOf(
      exact.safeParse(last('token_usage_record', 'thread_token_usage')).data?.payload.thread_token_usage,
      total.safeParse(last('token_count', 'total_token_usage')).data?.payload.info.total_token_usage,
    );
  } catch {
    return null;
  }
}

/** Each figure of a thread only grows, so the largest is the latest and the most complete. */
export function mostOf(...figures: (Usage | null | undefined)[]): Usage | null {
  const known = figures.filter((figure) => !!figure);
  return known.sort((a, b) => b.inputTokens - a.inputTokens)[0] ?? null;
}
