import type { ProgramName } from './names.ts';

/** The platform in Go's spelling, which release files use: for example `linux` and `amd64`. */
export interface Platform {
  readonly os: string;
  readonly arch: string;
}

export interface Download {
  readonly url: string;
  /** The URL of the project's own file of SHA-256 sums. */
  readonly checksums: string;
  /** The program's path inside a `.tar.gz`; absent when the download is the program itself. */
  readonly member?: string;
}

export interface Program {
  readonly name: string;
  /** The executable's file name, if it differs from `name`. */
  readonly file?: string;
  /** How the user can install it, for the error when we cannot. */
  readonly advice: string;
  /** The version that we install. Absent for a program that must come from the system. */
  readonly pinned?: {
    readonly version: string;
    readonly condaPackage: string;
    /**
     * The arguments that print its version. If set, a program on PATH is used only if it has the pinned minor version.
     */
    readonly versionArgs?: readonly string[];
    readonly download?: (platform: Platform) => Download | undefined;
  };
}

const KUBERNETES = '1.34.3';
const HELM_3 = '3.19.0';
const HELM_4 = '4.2.0';
const KUSTOMIZE = '5.8.1';
const ETCD = '3.4.16';
export const TEMPORAL_VERSION = '1.7.0';

export function githubRelease(repository: string, tag: string, file: string, sums: string): Download {
  const base = `https://github.com/${repository}/releases/download/${encodeURIComponent(tag)}`;
  return { url: `${base}/${file}`, checksums: `${base}/${sums}` };
}

function kubernetes(name: ProgramName, part: 'client' | 'server'): Program {
  return {
    name,
    advice: 'get it from https://kubernetes.io/releases/download/',
    pinned: {
      version: KUBERNETES,
      condaPackage: `kubernetes-${part}`,
      download: ({ os, arch }) => {
        const url = `https://dl.k8s.io/release/v${KUBERNETES}/bin/${os}/${arch}/${name}`;
        return part === 'client' || os === 'linux' ? { url, checksums: `${url}.sha256` } : undefined;
      },
    },
  };
}

function helm(name: ProgramName, version: string): Program {
  return {
    name,
    file: 'helm',
    advice: 'get it from https://helm.sh/docs/intro/install/',
    pinned: {
      version,
      condaPackage: 'kubernetes-helm',
      // Require the minor version that Argo CD uses, because others may render the same chart differently.
      versionArgs: ['version', '--short'],
      download: ({ os, arch }) => {
        const url = `https://get.helm.sh/helm-v${version}-${os}-${arch}.tar.gz`;
        return { url, checksums: `${url}.sha256sum`, member: `${os}-${arch}/helm` };
      },
    },
  };
}

export const CATALOG: Readonly<Record<ProgramName, Program>> = {
  git: { name: 'git', advice: 'run `apt-get install git` or `brew install git`' },
  gpg: { name: 'gpg', advice: 'run `apt-get install gnupg` or `brew install gnupg`' },
  jsonnet: { name: 'jsonnet', advice: 'run `apt-get install jsonnet` or `brew install jsonnet`' },
  kubectl: kubernetes('kubectl', 'client'),
  'kube-apiserver': kubernetes('kube-apiserver', 'server'),
  'kube-controller-manager': kubernetes('kube-controller-manager', 'server'),
  helm: helm('helm', HELM_3),
  helm4: helm('helm4', HELM_4),
  kustomize: {
    name: 'kustomize',
    advice: 'get it from https://github.com/kubernetes-sigs/kustomize/releases',
    pinned: {
      version: KUSTOMIZE,
      condaPackage: 'kustomize',
      download: ({ os, arch }) => {
        const file = `kustomize_v${KUSTOMIZE}_${os}_${arch}.tar.gz`;
        const tag = `kustomize/v${KUSTOMIZE}`;
        return {
          ...githubRelease('kubernetes-sigs/kustomize', tag, file, 'checksums.txt'),
          member: 'kustomize',
        };
      },
    },
  },
  etcd: {
    name: 'etcd',
    advice: 'get it from https://etcd.io/docs/latest/install/',
    pinned: {
      version: ETCD,
      condaPackage: 'etcd',
      download: ({ os, arch }) => {
        const folder = `etcd-v${ETCD}-${os}-${arch}`;
        const release = githubRelease('etcd-io/etcd', `v${ETCD}`, `${folder}.tar.gz`, 'SHA256SUMS');
        return os === 'linux' ? { ...release, member: `${folder}/etcd` } : undefined;
      },
    },
  },
  temporal: {
    name: 'temporal',
    advice: 'get it from https://docs.temporal.io/cli',
    pinned: {
      version: TEMPORAL_VERSION,
      condaPackage: 'temporalio-cli',
      download: ({ os, arch }) => {
        const file = `temporal_cli_${TEMPORAL_VERSION}_${os}_${arch}.tar.gz`;
        return {
          ...githubRelease('temporalio/cli', `v${TEMPORAL_VERSION}`, file, 'checksums.txt'),
          member: 'temporal',
        };
      },
    },
  },
};
