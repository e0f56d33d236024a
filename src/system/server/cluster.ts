import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type ClientConnectConfig, loadClientConfigProfile, toClientOptions } from '@temporalio/envconfig';
import { messageOf, Refusal } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';

export interface ServerSettings {
  address: string;
  namespace: string;
  connection: ClientConnectConfig['connectionOptions'];
}

/** Temporal's standard variables and profiles: address, namespace, TLS and API key. */
export function clusterSettings(env: Env): ServerSettings {
  const overrideEnvVars = Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  try {
    if (env.TEMPORAL_CONFIG_FILE) requireFile(env.TEMPORAL_CONFIG_FILE);
    const profile = loadClientConfigProfile({ overrideEnvVars });
    for (const source of [profile.tls?.serverCACert, profile.tls?.clientCert, profile.tls?.clientKey]) {
      if (source && 'path' in source) requireFile(source.path);
    }
    const { connectionOptions, namespace = 'default' } = toClientOptions(profile);
    const address = connectionOptions.address ?? 'localhost:7233';
    return { address, namespace, connection: { ...connectionOptions, address } };
  } catch (error) {
    // The further lines of a syntax error quote the file, which may hold a key.
    const [cause] = messageOf(error).split('\n');
    throw new Refusal(
      'bad_input',
      `Temporal's settings cannot be read: ${cause}. Check the TEMPORAL_ variables and the profile.`,
    );
  }
}

export function embeddedSettings(address: string): ServerSettings {
  return { address, namespace: 'default', connection: { address } };
}

/** Temporal passes over a missing profile file in silence, and would connect to its default address. */
function requireFile(path: string): void {
  if (!isAbsolute(path)) throw new Error(`${path} must be an absolute path, since the worker runs in another folder`);
  if (!existsSync(path)) throw new Error(`there is no file ${path}`);
}
