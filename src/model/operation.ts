import { z } from 'zod';
import { flag, listOf, open, text, textMap, texts, whole } from './schema.ts';
import { sourceSchema } from './source.ts';

export const retrySchema = open({
  limit: whole,
  refresh: flag,
  backoff: open({ duration: text, factor: whole, maxDuration: text }).optional(),
});

export const namespaceMetadataSchema = open({ labels: textMap, annotations: textMap });
export const initiatorSchema = open({ username: text, automated: flag });
export const infoSchema = listOf(open({ name: z.string(), value: z.string() }));

/** A sync request: the `operation` field of an Application. */
export const operationSchema = open({
  sync: open({
    revision: text,
    revisions: texts,
    source: sourceSchema.optional(),
    sources: listOf(sourceSchema),
    prune: flag,
    dryRun: flag,
    syncOptions: texts,
    syncStrategy: open({
      apply: open({ force: flag }).optional(),
      hook: open({ force: flag }).optional(),
    }).optional(),
    resources: listOf(open({ group: text, kind: z.string(), name: z.string(), namespace: text })),
    manifests: texts,
    autoHealAttemptsCount: whole,
  }).optional(),
  initiatedBy: initiatorSchema.optional(),
  info: infoSchema,
  retry: retrySchema.optional(),
});

const resourceResultSchema = open({
  group: z.string(),
  version: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
  status: text,
  message: text,
  hookType: text,
  hookPhase: text,
  syncPhase: text,
  images: texts,
});

export const operationStateSchema = open({
  operation: operationSchema,
  phase: z.string(),
  message: text,
  startedAt: z.string(),
  finishedAt: text,
  retryCount: whole,
  syncResult: open({
    revision: z.string(),
    revisions: texts,
    source: sourceSchema.optional(),
    sources: listOf(sourceSchema),
    resources: listOf(resourceResultSchema),
    managedNamespaceMetadata: namespaceMetadataSchema.optional(),
  }).optional(),
});

export type Operation = z.infer<typeof operationSchema>;
export type OperationState = z.infer<typeof operationStateSchema>;
export type ResourceResult = z.infer<typeof resourceResultSchema>;
export type RetryStrategy = z.infer<typeof retrySchema>;
