import { patched } from '@temporalio/workflow';
import type { Patch } from '../src/model/patches.js';

/** `patched()`, for the ids that the build declares. */
export function hasPatch(patch: Patch): boolean {
  return patched(patch);
}
