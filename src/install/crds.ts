import type { z } from 'zod';
import { applicationSchema } from '../model/application.ts';
import { applicationSetSchema } from '../model/applicationset.ts';
import { ARGO_GROUP } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { projectSchema } from '../model/project.ts';
import { LABELS } from './manifests.ts';
import { structuralSchema } from './structural-schema.ts';

function definition(kind: string, shortName: string, schema: z.ZodType, extras: object = {}): KubeObject {
  const singular = kind.toLowerCase();
  const plural = `${singular}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${ARGO_GROUP}`, labels: LABELS },
    spec: {
      group: ARGO_GROUP,
      scope: 'Namespaced',
      names: { kind, listKind: `${kind}List`, singular, plural, shortNames: [shortName, `${shortName}s`] },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          ...extras,
          schema: { openAPIV3Schema: structuralSchema(schema) },
        },
      ],
    },
  };
}

/** They match Argo CD's CRDs, so either controller works with either set. As there, only ApplicationSet has `/status`. */
export function customResourceDefinitions(): KubeObject[] {
  const additionalPrinterColumns = [
    { name: 'Sync Status', type: 'string', jsonPath: '.status.sync.status' },
    { name: 'Health Status', type: 'string', jsonPath: '.status.health.status' },
    { name: 'Revision', type: 'string', jsonPath: '.status.sync.revision', priority: 10 },
    { name: 'Project', type: 'string', jsonPath: '.spec.project', priority: 10 },
  ];
  return [
    definition('Application', 'app', applicationSchema, { additionalPrinterColumns }),
    definition('AppProject', 'appproj', projectSchema),
    definition('ApplicationSet', 'appset', applicationSetSchema, { subresources: { status: {} } }),
  ];
}
