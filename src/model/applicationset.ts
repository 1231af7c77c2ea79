import { z } from 'zod';
import { applicationSpecSchema, resourceStatusSchema } from './application.ts';
import { pullRequestProviders, scmProviders } from './applicationset-providers.ts';
import {
  flag,
  freeForm,
  intOrString,
  listOf,
  metadataSchema,
  open,
  text,
  textMap,
  texts,
  whole,
} from './schema.ts';

const labelSelectorSchema = open({
  matchLabels: textMap,
  matchExpressions: listOf(open({ key: z.string(), operator: z.string(), values: texts })),
});

const templateMetadataSchema = open({
  name: text,
  namespace: text,
  labels: textMap,
  annotations: textMap,
  finalizers: texts,
});

/**
 * A generator's template holds only overrides, so it is validated after it is merged with the set's template.
 */
const template = open({ metadata: templateMetadataSchema.optional(), spec: freeForm.optional() }).optional();
const polled = { template, values: textMap, requeueAfterSeconds: whole };
const gitPaths = listOf(open({ path: z.string(), exclude: flag }));

const terminalGenerators = {
  selector: labelSelectorSchema.optional(),
  list: open({ elements: listOf(freeForm), elementsYaml: text, template }).optional(),
  clusters: open({
    selector: labelSelectorSchema.optional(),
    flatList: flag,
    template,
    values: textMap,
  }).optional(),
  git: open({
    ...polled,
    repoURL: z.string(),
    revision: z.string(),
    directories: gitPaths,
    files: gitPaths,
    pathParamPrefix: text,
  }).optional(),
  clusterDecisionResource: open({
    ...polled,
    configMapRef: z.string(),
    name: text,
    labelSelector: labelSelectorSchema.optional(),
  }).optional(),
  plugin: open({
    ...polled,
    configMapRef: open({ name: z.string() }),
    input: open({ parameters: freeForm.optional() }).optional(),
  }).optional(),
  scmProvider: open({
    ...polled,
    ...scmProviders,
    cloneProtocol: text,
    filters: listOf(
      open({
        repositoryMatch: text,
        pathsExist: texts,
        pathsDoNotExist: texts,
        labelMatch: text,
        branchMatch: text,
      }),
    ),
  }).optional(),
  pullRequest: open({
    ...polled,
    ...pullRequestProviders,
    continueOnRepoNotFoundError: flag,
    filters: listOf(open({ branchMatch: text, targetBranchMatch: text, titleMatch: text })),
  }).optional(),
};

const terminalGeneratorSchema = open(terminalGenerators);

/** A generator inside a matrix or merge. It may be a matrix or merge itself, but nesting goes no deeper. */
const nestedGeneratorSchema = open({
  ...terminalGenerators,
  matrix: open({ generators: z.array(terminalGeneratorSchema) }).optional(),
  merge: open({ generators: z.array(terminalGeneratorSchema), mergeKeys: z.array(z.string()) }).optional(),
});

export const generatorSchema = open({
  ...terminalGenerators,
  matrix: open({ generators: z.array(nestedGeneratorSchema), template }).optional(),
  merge: open({
    generators: z.array(nestedGeneratorSchema),
    mergeKeys: z.array(z.string()),
    template,
  }).optional(),
});

const stepSchema = open({
  matchExpressions: listOf(open({ key: text, operator: text, values: texts })),
  maxUpdate: intOrString.optional(),
});

const specSchema = open({
  generators: z.array(generatorSchema),
  template: open({ metadata: templateMetadataSchema, spec: applicationSpecSchema }),
  templatePatch: text,
  goTemplate: flag,
  goTemplateOptions: texts,
  applyNestedSelectors: flag,
  syncPolicy: open({
    applicationsSync: z.enum(['create-only', 'create-update', 'create-delete', 'sync']).optional(),
    preserveResourcesOnDeletion: flag,
  }).optional(),
  strategy: open({
    type: text,
    deletionOrder: text,
    rollingSync: open({ steps: listOf(stepSchema) }).optional(),
  }).optional(),
  preservedFields: open({ annotations: texts, labels: texts }).optional(),
  ignoreApplicationDifferences: listOf(open({ name: text, jsonPointers: texts, jqPathExpressions: texts })),
});

const conditionSchema = open({
  type: z.string(),
  status: z.string(),
  reason: z.string(),
  message: z.string(),
  lastTransitionTime: text,
});

const memberStatusSchema = open({
  application: z.string(),
  status: z.string(),
  step: z.string(),
  message: z.string(),
  targetRevisions: texts,
  lastTransitionTime: text,
});

const statusSchema = open({
  conditions: listOf(conditionSchema),
  applicationStatus: listOf(memberStatusSchema),
  resources: listOf(resourceStatusSchema),
  resourcesCount: whole,
  health: open({ status: text, message: text, lastTransitionTime: text }).optional(),
});

export const applicationSetSchema = open({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: metadataSchema,
  spec: specSchema,
  status: statusSchema.optional(),
});

export const SetAnnotation = {
  /** `"true"` lets the set delete all of its apps without a confirmation. */
  allowEmpty: 'tiphys.io/allow-empty',
  refresh: 'argocd.argoproj.io/application-set-refresh',
  /** The steps that need an approval, such as `3` or `2,3`. */
  approveSteps: 'tiphys.io/approve-steps',
  /** How long a step must stay Healthy before the next starts: `1=10m,2=1h`. */
  soak: 'tiphys.io/soak',
  paused: 'tiphys.io/paused',
  /** `restart` or `queue`: whether a new release replaces the one in progress, or waits for it. */
  supersede: 'tiphys.io/supersede',
  /** The users and groups who may approve, and the number of approvals required. */
  approvers: 'tiphys.io/approvers',
  approvals: 'tiphys.io/approvals',
  /** The releases that were aborted. */
  aborted: 'tiphys.io/aborted',
  /** A `Signed` value: who last paused, resumed or aborted the rollout, and why. */
  steered: 'tiphys.io/steered',
  /** A `Signed` request to undo a release. The worker removes it. */
  undo: 'tiphys.io/undo',
} as const;

/** The prefix of approval annotations, whose values are `Signed`. */
export const APPROVAL_PREFIX = 'approval.tiphys.io/';

export type ApplicationSet = z.infer<typeof applicationSetSchema>;
export type ApplicationSetSpec = z.infer<typeof specSchema>;
export type ApplicationSetStatus = z.infer<typeof statusSchema>;
export type SetCondition = z.infer<typeof conditionSchema>;
export type MemberStatus = z.infer<typeof memberStatusSchema>;
export type RolloutStep = z.infer<typeof stepSchema>;
export type Generator = z.infer<typeof generatorSchema>;
export type NestedGenerator = z.infer<typeof nestedGeneratorSchema>;
