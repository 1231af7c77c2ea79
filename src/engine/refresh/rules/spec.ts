import { type Application, applicationSchema } from '../../../model/application.ts';
import { describeIssues } from '../../../model/schema.ts';
import { parseDuration } from '../../../formats/duration.ts';
import { Annotation, OBJECT_NAME } from '../../../model/names.ts';
import { nearest } from '../../../messages/nearest.ts';
import { unknownSourceFields } from '../../../model/field-problems.ts';
import { hasMultipleSources, sourcesOf } from '../../../model/target.ts';
import { ConditionType, type Problem } from '../../../state/conditions.ts';
import { dependenciesOf } from './dependencies.ts';
import { unknownOptions } from '../../sync/rules/sync-options.ts';

/** An `InvalidSpecError` blocks comparison and sync. Any other type is a warning. */
export interface SpecProblem extends Problem {
  readonly path: readonly (string | number)[];
}

const FORCE_IGNORED =
  'sync option "Force=true" has no effect on a whole app, as in Argo CD: put it on the resources that need it';
/** Users do not set these annotations by hand, so they are never suggested for a typo. */
const WRITTEN_BY_TIPHYS: readonly string[] = [
  Annotation.attempt,
  Annotation.hold,
  Annotation.confirmed,
  Annotation.terminated,
];
const OWN_ANNOTATIONS: readonly string[] = [
  Annotation.dependsOn,
  Annotation.syncTimeout,
  Annotation.rollbackOnFailure,
];

function invalid(path: SpecProblem['path'], message: string): SpecProblem {
  return { type: ConditionType.invalidSpec, path, message };
}

function sourceProblems({ spec }: Application): SpecProblem[] {
  if (spec.sourceHydrator !== undefined) {
    return [
      invalid(
        ['spec', 'sourceHydrator'],
        'spec.sourceHydrator is not supported: point spec.source at the hydrated branch',
      ),
    ];
  }
  const sources = sourcesOf(spec);
  if (sources.length === 0) return [invalid(['spec'], 'spec.source.repoURL or spec.sources is required')];
  return sources.flatMap((source, index) => {
    const path = hasMultipleSources(spec) ? ['spec', 'sources', index] : ['spec', 'source'];
    const field = hasMultipleSources(spec) ? `spec.sources[${index}]` : 'spec.source';
    if (source.repoURL === '') return [invalid(path, `${field}.repoURL is required`)];
    const unknown = unknownSourceFields(source, path);
    if (unknown.length > 0) return unknown.map(({ message }) => invalid(path, message));
    if (source.chart && !source.targetRevision)
      return [invalid(path, `${field}.targetRevision is required for a Helm chart`)];
    const located =
      source.path || source.chart || hasMultipleSources(spec) || source.repoURL.startsWith('oci://');
    return located
      ? []
      : [invalid(path, `${field} needs a path or a chart ("path: ." is the repository's root)`)];
  });
}

function annotationProblems(app: Application): SpecProblem[] {
  return Object.entries(app.metadata.annotations ?? {}).flatMap(([name, value]) => {
    const path = ['metadata', 'annotations', name];
    if (name === Annotation.syncTimeout && !parseDuration(value)) {
      return [invalid(path, `annotation ${name}: "${value}" is not a duration such as 90s, 10m or 1h30m`)];
    }
    if (name === Annotation.rollbackOnFailure && value !== 'true' && value !== 'false') {
      const suggestion = nearest(value, ['true', 'false']);
      return [
        invalid(
          path,
          `annotation ${name}: "${value}" must be "true" or "false"${suggestion ? ` (did you mean "${suggestion}"?)` : ''}`,
        ),
      ];
    }
    if (name === Annotation.dependsOn) {
      return dependenciesOf(app)
        .filter((dependency) => !OBJECT_NAME.test(dependency.name))
        .map((dependency) =>
          invalid(
            path,
            `annotation ${name}: "${dependency.name}" is not an Application's name (separate names with commas)`,
          ),
        );
    }
    if (!name.startsWith('tiphys.io/') || OWN_ANNOTATIONS.includes(name) || WRITTEN_BY_TIPHYS.includes(name))
      return [];
    const suggestion = nearest(name, OWN_ANNOTATIONS);
    const message = `annotation ${name} is unknown and has no effect${suggestion ? ` (did you mean ${suggestion}?)` : ''}`;
    return [{ type: ConditionType.unsupported, path, message }];
  });
}

function policyProblems({ spec }: Application): SpecProblem[] {
  const backoff = spec.syncPolicy?.retry?.backoff;
  const durations = (['duration', 'maxDuration'] as const)
    .filter((field) => backoff?.[field] && parseDuration(backoff[field]) === undefined)
    .map((field) =>
      invalid(
        ['spec', 'syncPolicy', 'retry', 'backoff', field],
        `spec.syncPolicy.retry.backoff.${field}: "${backoff?.[field]}" is not a duration such as 5s or 3m`,
      ),
    );
  const options = (spec.syncPolicy?.syncOptions ?? []).flatMap((option, index) =>
    (option === 'Force=true' ? [FORCE_IGNORED] : unknownOptions([option])).map((message) => ({
      type: ConditionType.unsupported,
      path: ['spec', 'syncPolicy', 'syncOptions', index],
      message,
    })),
  );
  return [...durations, ...options];
}

/** Validates an app's spec and annotations. The destination and the project are checked elsewhere. */
export function specProblems(app: Application): SpecProblem[] {
  return [...sourceProblems(app), ...annotationProblems(app), ...policyProblems(app)];
}

/** Returns the `InvalidSpecError` that blocks comparison and sync, if there is one. */
export function invalidityOf(app: Application): Problem | undefined {
  const parsed = applicationSchema.shape.spec.safeParse(app.spec);
  const messages = parsed.success
    ? specProblems(app).flatMap(({ type, message }) => (type === ConditionType.invalidSpec ? [message] : []))
    : [`spec.${describeIssues(parsed.error)}`];
  return messages.length > 0 ? { type: ConditionType.invalidSpec, message: messages.join('; ') } : undefined;
}
