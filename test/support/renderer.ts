import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parseSettings } from '../../src/state/settings/parse.ts';
import type { Source } from '../../src/model/source.ts';
import { createRenderer } from '../../src/render/renderer.ts';
import type { RendererOptions, RenderRequest } from '../../src/render/types.ts';
import type { RepositoryAccess } from '../../src/workspace/types.ts';
import { type Files, writeFiles } from './git.ts';
import { findProgram } from './programs.ts';
import { temporaryFolder } from './servers.ts';

export const NO_ACCESS: RepositoryAccess = { secrets: [], project: 'default' };
export const LOCAL_URL = 'https://git.example.com/team/config.git';

export type Extras = Partial<RenderRequest> & { config?: Record<string, string> };

export function setUp(options: Partial<RendererOptions> = {}) {
  const cacheDir = options.cacheDir ?? temporaryFolder('cache');
  const programs: string[] = [];
  const renderer = createRenderer({
    cacheDir,
    findProgram: (name) => (programs.push(name), findProgram(name)),
    ...options,
  });
  const render = async (given: Source | Source[], { config = {}, ...extras }: Extras = {}) => {
    const sources = [given].flat();
    const access = extras.access ?? NO_ACCESS;
    const revisions =
      extras.revisions ??
      (await Promise.all(sources.map((source) => renderer.resolveRevision(source, access))));
    const app = { name: 'web', instance: 'web', project: access.project, destinationNamespace: 'shop' };
    const rendering = await renderer.render({
      app,
      sources,
      revisions,
      settings: parseSettings(config),
      access,
      ...extras,
    });
    const manifests = rendering.manifests as any[];
    return {
      ...rendering,
      manifests,
      revisions,
      names: manifests.map((each) => each.metadata.name),
      data: manifests[0]?.data,
    };
  };
  const inputsOf = (given: Source | Source[]) => {
    const sources = [given].flat();
    return renderer.inputsOf({
      app: { name: 'web', instance: 'web', project: 'default', destinationNamespace: 'shop' },
      sources,
      revisions: sources.map(() => 'HEAD'),
      settings: parseSettings({}),
      access: NO_ACCESS,
    });
  };
  return { renderer, render, inputsOf, cacheDir, programs };
}

export function folderWith(files: Files) {
  const dir = temporaryFolder('files');
  writeFiles(dir, files);
  return dir;
}

/** Renders the folder `app` of a working tree. */
export function workingTree(files: Files, options: Partial<RendererOptions> = {}) {
  const dir = folderWith(files);
  const { render, ...rest } = setUp({
    localCheckout: (url) => (url === LOCAL_URL ? dir : undefined),
    ...options,
  });
  return {
    ...rest,
    dir,
    renderAll: render,
    render: (source: Partial<Source> = {}, extras?: Extras) =>
      render({ repoURL: LOCAL_URL, path: 'app', ...source }, extras),
  };
}

export function accessWith(...secrets: Record<string, string>[]): RepositoryAccess {
  return {
    project: 'default',
    secrets: secrets.map(({ secretType = 'repository', ...stringData }, index) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: `secret-${index}`, labels: { 'argocd.argoproj.io/secret-type': secretType } },
      stringData,
    })),
  };
}

/** A chart whose one ConfigMap shows what Helm was given. */
export function chartFiles(
  folder: string,
  fields: { name?: string; [field: string]: unknown } = {},
  values: object = {},
): Files {
  return {
    [`${folder}/Chart.yaml`]: { apiVersion: 'v2', name: 'probe', version: '1.0.0', ...fields },
    [`${folder}/values.yaml`]: values,
    [`${folder}/templates/probe.yaml`]: `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  version: {{ .Chart.Version | quote }}
  release: {{ .Release.Name }}/{{ .Release.Namespace }}
  kube: {{ .Capabilities.KubeVersion.Version }}
  widgets: {{ .Capabilities.APIVersions.Has "example.com/v1" | quote }}
  values: {{ toJson .Values | quote }}
`,
  };
}

/** An HTTP server on loopback for one test; gives its URL. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Every file under a folder, with its content. */
export function snapshot(dir: string) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(
    files.map(({ parentPath, name }) => [
      join(parentPath, name),
      readFileSync(join(parentPath, name), 'latin1'),
    ]),
  );
}

export async function failureOf(result: Promise<unknown>): Promise<Error> {
  return result.then(
    () => Promise.reject(new Error('expected a failure')),
    (error: Error) => error,
  );
}
