import { mkdtempSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { type ControlPlaneOptions, startControlPlane } from '../../src/dev/sandbox/control-plane.ts';
import { startTemporal, type TemporalOptions } from '../../src/dev/sandbox/temporal.ts';
import { installCrds } from './crds.ts';
import { findProgram } from './programs.ts';

/** A new folder that goes when the test run ends. */
export const temporaryFolder = (label = 'test') => mkdtempSync(join(tmpdir(), `${label}-`));

/**
 * A control plane for a test that restarts it or needs a second one, with our CRDs or those in the folder
 * `TIPHYS_TEST_CRDS`. The caller stops it.
 */
export function privateCluster(options: Partial<ControlPlaneOptions> = {}) {
  const prepare: ControlPlaneOptions['prepare'] = (client) =>
    installCrds(client, process.env['TIPHYS_TEST_CRDS']);
  return startControlPlane({ dir: temporaryFolder('cluster'), findProgram, prepare, ...options });
}

/** A Temporal server, for a test that restarts it. The caller stops it. */
export function privateTemporal(options: Partial<TemporalOptions> = {}) {
  return startTemporal({ findProgram, ...options });
}

export interface ClusterAccess {
  readonly server: string;
  readonly kubeconfig: string;
  readonly token: string;
  readonly caData: string;
}

export interface TemporalAccess {
  readonly address: string;
  readonly uiUrl: string | undefined;
}

/** Starts each shared server when a test first asks for it on this socket, so that rule tests pay nothing. */
export function offerSharedServers(socketPath: string) {
  const starters = { '/cluster': privateCluster, '/temporal': () => privateTemporal({ ui: true }) };
  const started = new Map<string, Promise<{ stop(): Promise<void> }>>();
  const broker = createServer((request, response) => {
    const path = request.url as keyof typeof starters;
    const server = started.get(path) ?? starters[path]();
    started.set(path, server);
    server.then(
      (running) => response.end(JSON.stringify({ ...running, client: undefined })),
      (error) => response.end(JSON.stringify({ error: String(error) })),
    );
  }).listen(socketPath);
  return async () => {
    broker.close();
    await Promise.allSettled([...started.values()].map(async (server) => (await server).stop()));
  };
}

async function ask<Access>(path: string) {
  const socketPath = process.env['TIPHYS_TEST_SERVERS'];
  const answer = await new Promise((resolve, reject) => {
    get({ socketPath, path, agent: false }, (response) => resolve(json(response))).on('error', reject);
  });
  const { error } = answer as { error?: string };
  if (error) throw new Error(error);
  return answer as Access;
}

export const sharedCluster = () => ask<ClusterAccess>('/cluster');
export const sharedTemporal = () => ask<TemporalAccess>('/temporal');
