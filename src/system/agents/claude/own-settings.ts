// Claude Code is told to load no settings, since they bring hooks and permissions. But the user's own file may also say
// how to sign in and where to send requests, and without that a turn would fail, or go to another provider.

import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { readIfPresent } from '../../../base/files.js';
import type { Env } from '../../../base/programs.js';
import { decodeText } from '../../../base/text/decode.js';
import { parseLenientJson } from '../../../base/text/json.js';
import { singleQuoted } from '../../../base/text/plain.js';
import { validate } from '../../../base/validate.js';

const HELPERS = ['apiKeyHelper', 'awsAuthRefresh', 'awsCredentialExport', 'gcpAuthRefresh'] as const;

const settingsSchema = z
  .object({
    env: z.record(z.string(), z.coerce.string()),
    apiKeyHelper: z.string(),
    awsAuthRefresh: z.string(),
    awsCredentialExport: z.string(),
    gcpAuthRefresh: z.string(),
    forceLoginMethod: z.string(),
    forceLoginOrgUUID: z.unknown(),
    modelOverrides: z.record(z.string(), z.string()),
  })
  .partial();

export interface OwnSettings {
  variables: Record<string, string>;
  /** For `--settings`. They hold no secret. */
  settings: Omit<z.infer<typeof settingsSchema>, 'env'>;
}

export function readOwnSettings(env: Env): OwnSettings {
  const home = env.HOME || homedir();
  const file = join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'settings.json');
  const text = decodeText(readIfPresent(file) ?? Buffer.alloc(0), file).trim() || '{}';
  const { env: variables = {}, ...settings } = validate(settingsSchema, parseLenientJson(text, file, []), file);
  for (const name of HELPERS) {
    const command = settings[name];
    if (!command) continue;
    // In a variable, since it may hold the key itself.
    variables[`IMPROVE_${name}`] = command;
    // It is not sandboxed, so it must not start in a checkout that an agent writes.
    settings[name] = `cd ${singleQuoted(home)} && eval "$IMPROVE_${name}"`;
  }
  return { variables, settings };
}
