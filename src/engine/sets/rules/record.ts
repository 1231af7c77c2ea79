import { z } from 'zod';
import type { Application } from '../../../model/application.ts';
import { SetAnnotation, type ApplicationSet, type NestedGenerator } from '../../../model/applicationset.ts';
import { digestOf } from '../../../formats/digest.ts';
import { hideUrlCredentials } from '../../../messages/errors.ts';
import { NOTE_PREFIX } from '../../../model/names.ts';
import { parseStoredJson } from '../../../model/schema.ts';
import type { Source } from '../../../model/source.ts';
import { managedDigest } from './managed.ts';
import { markOn } from '../../removal/rules/marks.ts';

export const RECORD_NOTE = `${NOTE_PREFIX}generated`;

const recordSchema = z.object({
  /** The set's UID and generation. */
  from: z.string(),
  /** A digest of the generated apps after the writes. */
  apps: z.string(),
  /** The commit that each Git generator read. */
  revisions: z.array(z.object({ repoURL: z.string(), targetRevision: z.string(), commit: z.string() })),
  /** The commits of the last generation that had no errors, so that an outage does not look like a new release. */
  commits: z.array(z.string()),
  /** The `nameDigest` of each app that the set owns but no longer generates. */
  retired: z.array(z.string()),
  /** The `nameDigest` of each retired app whose deletion waits for a rollout's gate, soak or pause. */
  awaitsTurn: z.array(z.string()).optional(),
  deletesMore: z.boolean().optional(),
  /** How many of the retired apps are protected from deletion: see `isKept`. */
  kept: z.int().optional(),
  /** The first rollout step with an app that could not be created or updated. No later step may start. */
  incompleteStep: z.int().optional(),
  requeueAfterMs: z.number().optional(),
});

/**
 * The result of the last generation, stored in an annotation of the set. A rollout uses it to check that the
 * live apps are the ones that the current spec generates.
 */
export type GenerationRecord = z.infer<typeof recordSchema>;

export function recordOf(set: Pick<ApplicationSet, 'metadata'>): GenerationRecord | undefined {
  return parseStoredJson(recordSchema, set.metadata.annotations?.[RECORD_NOTE]);
}

export function originOf({ metadata }: Pick<ApplicationSet, 'metadata'>): string {
  return `${metadata.uid}/${metadata.generation}`;
}

/** Identifies an app in an annotation, where thousands of full names would not fit. */
export function nameDigest(app: Application): string {
  return digestOf(app.metadata.name).slice(0, 12);
}

/** Whether the app's own annotations (`Delete=false`, `Prune=false` or Helm's `keep`) forbid its set to delete it. */
export function isKept(app: Application): boolean {
  return app.metadata.deletionTimestamp === undefined && markOn(app)?.kind === 'keep';
}

export function generatedApps(
  owned: readonly Application[],
  record: GenerationRecord | undefined,
): readonly Application[] {
  const retired = new Set(record?.retired);
  return retired.size === 0 ? owned : owned.filter((app) => !retired.has(nameDigest(app)));
}

export function appsDigest(apps: readonly Application[]): string {
  return digestOf(apps.map(managedDigest).toSorted());
}

/** Changes whenever the set's spec or one of its generated apps does. */
export function generationMark({ from, apps }: Pick<GenerationRecord, 'from' | 'apps'>): string {
  return digestOf([from, apps]).slice(0, 12);
}

/** Why the set's apps may not match its current spec; undefined if they do. A rollout waits until they match. */
export function whyOutdated(set: ApplicationSet, owned: readonly Application[]): string | undefined {
  const record = recordOf(set);
  if (record?.from !== originOf(set)) return 'the set has changed';
  if (set.metadata.annotations?.[SetAnnotation.refresh] !== undefined) return 'a refresh was asked for';
  return record.apps === appsDigest(generatedApps(owned, record))
    ? undefined
    : 'an Application was changed or deleted';
}

/** The generators, including those nested in matrix and merge generators. */
export function allGenerators(generators: readonly NestedGenerator[] = []): NestedGenerator[] {
  return generators.flatMap((generator) => [
    generator,
    ...allGenerators(generator.matrix?.generators),
    ...allGenerators(generator.merge?.generators),
  ]);
}

export interface GeneratorRead {
  readonly source: Source;
  /** Empty if the template's project is itself templated. */
  readonly project: string;
  readonly commit: string;
}

/**
 * The sources and commits that the set's Git generators last read. URLs come from the spec, because the record
 * stores them without credentials.
 */
export function generatorReads(set: ApplicationSet): GeneratorRead[] {
  const urls = allGenerators(set.spec.generators).flatMap(({ git }) => git?.repoURL ?? []);
  const { project } = set.spec.template.spec;
  return (recordOf(set)?.revisions ?? []).map(({ repoURL, targetRevision, commit }) => ({
    source: { repoURL: urls.find((url) => hideUrlCredentials(url) === repoURL) ?? repoURL, targetRevision },
    project: project.includes('{{') ? '' : project,
    commit,
  }));
}
