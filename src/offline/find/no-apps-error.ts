import { InputError } from '../../messages/errors.ts';
import type { Workspace } from '../workspace.ts';
import { mayDefineApps } from './may-define-apps.ts';

/**
 * The error for finding no apps. Jsonnet files only get a hint: they cannot be run without the libraries and
 * arguments of the app that deploys them.
 */
export function noAppsError(paths: readonly string[], { files }: Workspace): InputError {
  const none = `no Application or ApplicationSet in ${paths.join(', ')}`;
  const { jsonnetFiles } = files.scan;
  const maker = jsonnetFiles.find(({ path }) => mayDefineApps(path));
  if (maker === undefined) return new InputError(none);
  const entry = [maker, ...jsonnetFiles].find(({ path }) => path.endsWith('.jsonnet')) ?? maker;
  return new InputError(
    `${none}. ${maker.shown} generates apps with Jsonnet: add the Application that deploys them to the paths, or pipe them in with "jsonnet ${entry.shown} |" and the path "-"`,
  );
}
