import { type ClientConnectConfig, loadClientConnectConfig } from '@temporalio/envconfig';
import { messageOf, Refusal } from '../errors.js';
import type { Env } from '../process/programs.js';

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
    const { connectionOptions, namespace = 'default' } = loadClientConnectConfig({ overrideEnvVars });
    return { address: connectionOptions.address ?? 'localhost:7233', namespace, connection: connectionOptions };
  } catch (error) {
    throw new Refusal(
      'bad_input',
      `Temporal's settings cannot be read: ${messageOf(error)}. Check the TEMPORAL_ variables.`,
    );
  }
}

export function embeddedSettings(address: string): ServerSettings {
  return { address, namespace: 'default', connection: { address } };
}
