import { readJsonIfWhole } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import type { Home } from '../store/home.js';
import { readState } from './state.js';
import { type Ports, portsFile } from './target.js';

/** The ports on which this machine may answer for Temporal. */
export function temporalPorts(home: Home, env: Env): number[] {
  const { grpc, ui } = readJsonIfWhole<Ports>(portsFile(home)) ?? {};
  const state = readState(home);
  const addresses = [state?.address, state?.ui, env.TEMPORAL_ADDRESS];
  const named = addresses.map((address) => Number(/:(\d+)\/?$/.exec(address ?? '')?.[1]));
  return [...new Set([grpc, ui, ...named])].filter((port): port is number => !!port);
}
