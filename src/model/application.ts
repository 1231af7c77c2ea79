import { z } from 'zod';
import {
  infoSchema,
  initiatorSchema,
  namespaceMetadataSchema,
  operationSchema,
  operationStateSchema,
  retrySchema,
} from './operation.ts';
import { flag, freeForm, listOf, metadataSchema, open, text, texts, whole } from './schema.ts';
import { sourceSchema } from './source.ts';

export const destinationSchema = open({ server: text, name: text, namespace: text });

const ignoreRuleSchema = open({
  group: text,
  kind: z.string(),
  name: text,
  namespace: text,
  jsonPointers: texts,
  jqPathExpressions: texts,
  managedFieldsManagers: texts,
});

export const applicationSpecSchema = open({
  project: z.string(),
  destination: destinationSchema,
  source: sourceSchema.optional(),
  sources: listOf(sourceSchema),
  syncPolicy: open({
    automated: open({ enabled: flag, prune: flag, selfHeal: flag, allowEmpty: flag }).optional(),
    syncOptions: texts,
    retry: retrySchema.optional(),
    managedNamespaceMetadata: namespaceMetadataSchema.optional(),
  }).optional(),
  ignoreDifferences: listOf(ignoreRuleSchema),
  info: infoSchema,
  revisionHistoryLimit: whole,
  sourceHydrator: freeForm.optional(),
});

const healthSchema = open({ status: text, message: text, lastTransitionTime: text });

export const resourceStatusSchema = open({
  group: text,
  version: text,
  kind: text,
  namespace: text,
  name: text,
  status: text,
  health: healthSchema.optional(),
  hook: flag,
  requiresPruning: flag,
  requiresDeletionConfirmation: flag,
  syncWave: whole,
});

const conditionSchema = open({ type: z.string(), message: z.string(), lastTransitionTime: text });

const historyEntrySchema = open({
  id: z.int(),
  revision: text,
  revisions: texts,
  source: sourceSchema.optional(),
  sources: listOf(sourceSchema),
  deployStartedAt: text,
  deployedAt: z.string(),
  initiatedBy: initiatorSchema.optional(),
});

const statusSchema = open({
  sync: open({
    status: z.string(),
    revision: text,
    revisions: texts,
    comparedTo: open({
      destination: destinationSchema,
      source: sourceSchema.optional(),
      sources: listOf(sourceSchema),
      ignoreDifferences: listOf(ignoreRuleSchema),
    }).optional(),
  }).optional(),
  health: healthSchema.optional(),
  resources: listOf(resourceStatusSchema),
  conditions: listOf(conditionSchema),
  operationState: operationStateSchema.optional(),
  history: listOf(historyEntrySchema),
  reconciledAt: text,
  sourceType: text,
  sourceTypes: texts,
  summary: open({ images: texts, externalURLs: texts }).optional(),
  controllerNamespace: text,
  resourceHealthSource: text,
});

export const applicationSchema = open({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: metadataSchema,
  spec: applicationSpecSchema,
  operation: operationSchema.optional(),
  status: statusSchema.optional(),
});

export type Application = z.infer<typeof applicationSchema>;
export type ApplicationSpec = z.infer<typeof applicationSpecSchema>;
export type ApplicationStatus = z.infer<typeof statusSchema>;
export type Destination = z.infer<typeof destinationSchema>;
export type IgnoreRule = z.infer<typeof ignoreRuleSchema>;
export type ResourceStatus = z.infer<typeof resourceStatusSchema>;
export type Condition = z.infer<typeof conditionSchema>;
export type HistoryEntry = z.infer<typeof historyEntrySchema>;
export type SyncStatus = 'Synced' | 'OutOfSync' | 'Unknown';
export type HealthStatus = 'Healthy' | 'Suspended' | 'Progressing' | 'Missing' | 'Degraded' | 'Unknown';

export interface Health {
  readonly status: HealthStatus;
  readonly message?: string;
}
