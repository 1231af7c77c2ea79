import { relative, resolve } from 'node:path';
import { toJson } from '../../formats/json.ts';
import { nameIn, readText } from '../../workspace/files/paths.ts';
import { isExactVersion } from '../../formats/revisions.ts';
import type { Context } from '../tools/context.ts';
import { dependenciesOf } from '../tools/helm-dependencies.ts';
import type { InputPaths } from './paths.ts';
import { type Trace, traceValueFiles } from './tools.ts';

/** The files of a chart that Helm itself reads. */
const READ_BY_HELM =
  /^(?:(?:templates|charts|crds)\/|(?:(?:Chart|requirements)\.(?:yaml|lock)|values\.(?:yaml|schema\.json)|\.helmignore)$)/;
/**
 * Files that a library chart is assumed not to open: other apps' values and overrides, and the chart's documentation.
 */
const NOT_FOR_TEMPLATES = /(?:^|\/)values[^/]*\.ya?ml$|^values\/|^\.argocd-source|^[^/]+\.md$/;
/** Matches a use of `.Files`, and captures the literal start of its path if there is one. */
const FILES_USE = /[."]Files\b(?:\.(?:Get|GetBytes|Glob|Lines)\s+"([^"*?[{\\]*))?/g;

/**
 * Records the files that a chart reads. A file that neither Helm nor a template opens is left out. Apps often share one
 * chart and keep their `values-ENV.yaml` in it, and a commit to staging's values must not count as a change for
 * production, where it would end a rollback.
 */
export function traceChart(context: Context, paths: InputPaths, trace: Trace): void {
  const { root, dir, source } = context;
  const files = paths.folder(dir, { deep: true, reads: (file) => READ_BY_HELM.test(relative(dir, file)) });
  // Unlike `files`, this includes the targets of symbolic links.
  const counted = new Set(paths.files);
  const isCounted = (file: string): boolean => counted.has(nameIn(root, file));
  const code = files.filter(isCounted);
  const dependencies = dependenciesOf(context);
  for (const { repository, version } of dependencies) {
    if (repository.startsWith('file://'))
      code.push(...paths.folder(resolve(dir, repository.slice('file://'.length)), { deep: true }));
    else if (repository !== '' && !isExactVersion(version)) trace.readsElsewhere();
  }
  // Values are searched for `.Files` too, because `tpl` can run them as templates.
  const values = traceValueFiles(context, trace);
  const others = files.filter((file) => !isCounted(file));
  if (others.length === 0) return;
  const texts = [
    toJson(source),
    ...values.map((file) => readText(file.root, file.path) ?? ''),
    ...code.map((file) => readText(root, file) ?? ''),
  ];
  const starts = texts.flatMap((text) => Array.from(text.matchAll(FILES_USE), ([, start = '']) => start));
  // A packed or downloaded library chart cannot be searched here, and it may open its parent's files.
  const hasLibraries = dependencies.length > 0 || code.some((file) => file.endsWith('.tgz'));
  for (const file of others) {
    const name = relative(dir, file);
    if (starts.some((start) => name.startsWith(start)) || (hasLibraries && !NOT_FOR_TEMPLATES.test(name)))
      paths.file(file);
  }
}
