import { relative, resolve } from 'node:path';
import { toJson } from '../../formats/json.ts';
import { nameIn, readText } from '../../workspace/files/paths.ts';
import { isExactVersion } from '../../formats/revisions.ts';
import type { Context } from '../tools/context.ts';
import { dependenciesOf } from '../tools/helm-dependencies.ts';
import type { InputPaths } from './paths.ts';
import { type Trace, traceValueFiles } from './tools.ts';

/** What Helm itself reads of a chart. */
const READ_BY_HELM =
  /^(?:(?:templates|charts|crds)\/|(?:(?:Chart|requirements)\.(?:yaml|lock)|values\.(?:yaml|schema\.json)|\.helmignore)$)/;
/** Other apps' values and overrides, and the chart's own documents. */
const NOT_FOR_TEMPLATES = /(?:^|\/)values[^/]*\.ya?ml$|^values\/|^\.argocd-source|^[^/]+\.md$/;
/** A use of `.Files`, with the fixed start of its path if that is written out. */
const FILES_USE = /[."]Files\b(?:\.(?:Get|GetBytes|Glob|Lines)\s+"([^"*?[{\\]*))?/g;

/**
 * Notes what a chart reads. Apps often share one chart and keep their `values-ENV.yaml` in it, so a file that neither
 * Helm nor a template opens is left out: a commit for staging must not end production's rollback.
 */
export function traceChart(context: Context, paths: InputPaths, trace: Trace): void {
  const { root, dir, source } = context;
  const files = paths.folder(dir, { deep: true, reads: (file) => READ_BY_HELM.test(relative(dir, file)) });
  // These also have what links lead to.
  const counted = new Set(paths.files);
  const isCounted = (file: string): boolean => counted.has(nameIn(root, file));
  const code = files.filter(isCounted);
  const dependencies = dependenciesOf(context);
  for (const { repository, version } of dependencies) {
    if (repository.startsWith('file://'))
      code.push(...paths.folder(resolve(dir, repository.slice('file://'.length)), { deep: true }));
    else if (repository !== '' && !isExactVersion(version)) trace.readsElsewhere();
  }
  // Values count as code, because `tpl` runs them.
  const values = traceValueFiles(context, trace);
  const others = files.filter((file) => !isCounted(file));
  if (others.length === 0) return;
  const texts = [
    toJson(source),
    ...values.map((file) => readText(file.root, file.path) ?? ''),
    ...code.map((file) => readText(root, file) ?? ''),
  ];
  const starts = texts.flatMap((text) => Array.from(text.matchAll(FILES_USE), ([, start = '']) => start));
  // A library chart that is packed or fetched cannot be read here, and may open its parent's files.
  const hasLibraries = dependencies.length > 0 || code.some((file) => file.endsWith('.tgz'));
  for (const file of others) {
    const name = relative(dir, file);
    if (starts.some((start) => name.startsWith(start)) || (hasLibraries && !NOT_FOR_TEMPLATES.test(name)))
      paths.file(file);
  }
}
