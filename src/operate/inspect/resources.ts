import { isRunning } from '../../state/operation.ts';
import { hasFailed } from '../../state/results.ts';
import type { Application } from '../../model/application.ts';
import { InputError } from '../../messages/errors.ts';
import { didYouMean } from '../../messages/nearest.ts';
import { keyText, type ResourceKey, type VersionedKey } from '../../model/object.ts';

/** A resource as tables show it: what the comparison found, and what the last operation did. */
export interface ResourceView extends VersionedKey {
  readonly status: string;
  readonly health: string;
  readonly hook: string;
  readonly message: string;
}

export function isSettled({ status, health }: ResourceView): boolean {
  return ['Synced', 'Succeeded', 'Pruned'].includes(status) && ['', 'Healthy'].includes(health);
}

/**
 * With `withResults`, the last operation's results and messages are merged in, as is useful during and right
 * after a sync.
 */
export function resourceViews(
  app: Application,
  withResults = isRunning(app.status?.operationState),
): ResourceView[] {
  const views = new Map<string, ResourceView>();
  for (const resource of app.status?.resources ?? []) {
    const { group = '', version = '', kind = '', namespace = '', name = '', status = '', health } = resource;
    const message = resource.requiresPruning ? 'no longer in the source' : (health?.message ?? '');
    const view = { group, version, kind, namespace, name, status, health: health?.status ?? '', message };
    views.set(keyText(resource), { ...view, hook: resource.hook ? 'hook' : '' });
  }
  for (const result of app.status?.operationState?.syncResult?.resources ?? []) {
    const compared = views.get(keyText(result));
    const failed = hasFailed(result) && compared?.status !== 'Synced';
    if (!withResults && !failed && !(result.hookType && compared)) continue;
    const { group, version, kind, namespace, name, hookType: hook = '' } = result;
    // While a sync runs, its results are newer than the last comparison.
    const ahead = isRunning(app.status?.operationState) && result.status === 'Synced';
    const ownStatus = hook ? result.hookPhase : result.status;
    const status = hook || failed || ahead || !compared ? (ownStatus ?? '') : compared.status;
    const health = hook || (ahead && compared?.health === 'Missing') ? '' : (compared?.health ?? '');
    const message = (!failed && !hook && compared?.message) || (result.message ?? '');
    views.set(keyText(result), { group, version, kind, namespace, name, status, health, hook, message });
  }
  return [...views.values()];
}

function patternOf(text: string): (key: ResourceKey) => boolean {
  const [, group, kind, namespace, name] = /^!?([^:]*):([^:]*):(?:([^/]*)\/)?(.*)$/.exec(text) ?? [];
  // An empty name usually comes from an unset shell variable, and must not match everything.
  if (!kind || !name) {
    throw new InputError(
      `--resource "${text}" must be GROUP:KIND:NAME, such as apps:Deployment:web or :Service:web`,
    );
  }
  const fits = (pattern: string | undefined, value: string): boolean => pattern === '*' || pattern === value;
  return (key) =>
    fits(group, key.group) &&
    fits(kind, key.kind) &&
    fits(namespace || '*', key.namespace) &&
    fits(name, key.name);
}

/**
 * The app's resources that the `--resource` patterns select. Selecting none is an error, because the controller
 * would take an empty list to mean all.
 */
export function chooseResources(app: Application, patterns: readonly string[]): ResourceView[] {
  const all = resourceViews(app, false).filter((view) => view.hook === '');
  const wanted = patterns.filter((pattern) => !pattern.startsWith('!'));
  const unwanted = patterns.filter((pattern) => pattern.startsWith('!')).map(patternOf);
  const idle = wanted.find((pattern) => !all.some(patternOf(pattern)));
  if (idle !== undefined) {
    const names = all.map(({ group, kind, name }) => `${group}:${kind}:${name}`);
    throw new InputError(
      `--resource "${idle}" matches nothing in ${app.metadata.name}${didYouMean(idle, names)}`,
    );
  }
  const chosen = all
    .filter((view) => wanted.length === 0 || wanted.some((pattern) => patternOf(pattern)(view)))
    .filter((view) => !unwanted.some((matches) => matches(view)));
  if (chosen.length === 0) throw new InputError(`--resource excludes every resource of ${app.metadata.name}`);
  return chosen;
}
