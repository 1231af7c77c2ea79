import { InputError } from '../../messages/errors.ts';
import type { Context } from './context.ts';

/**
 * The Helm binary for a source. Argo CD 3.5 uses Helm 4 even if `helm.version` is v3, so we do too after taking over
 * from it. The two versions treat null defaults differently, and a take-over must not change what is deployed.
 */
export function findHelm({ job, source, request }: Context): Promise<string> {
  const version = source.helm?.version || 'v3';
  if (version !== 'v3' && version !== 'v4')
    throw new InputError(`helm.version "${version}" is not supported: use v3 or v4`);
  const isHelm4 = version === 'v4' || request.settings.inherited.helm4 === true;
  // Helm 4's `lookup` needs a full cluster to validate against, so use Helm 3 with the fake server. Only generated
  // values are taken from that rendering.
  return job.options.findProgram(isHelm4 && request.lookups === undefined ? 'helm4' : 'helm');
}
