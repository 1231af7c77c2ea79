export type ProgramName =
  | 'git'
  | 'helm'
  | 'helm4'
  | 'kustomize'
  | 'jsonnet'
  | 'gpg'
  | 'kubectl'
  | 'etcd'
  | 'kube-apiserver'
  | 'kube-controller-manager'
  | 'temporal';

/** Returns a program's path, or fails with a message that says how to install it. */
export type FindProgram = (name: ProgramName) => Promise<string>;
