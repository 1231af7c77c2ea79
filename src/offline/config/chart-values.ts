import { PARAMETERS_MAP } from '../../argocd/parameters/table.ts';
import { fieldAt, isRecord, listAt, textAt } from '../../formats/fields.ts';
import { Label } from '../../model/names.ts';
import type { FieldPath } from '../../yaml/expand.ts';
import { readDocuments } from '../../yaml/read.ts';
import type { Found } from '../files.ts';

/** Defaults in the chart's values.yaml that differ from Argo CD's own. */
const CHART_DEFAULTS = { 'application.instanceLabelKey': 'argocd.argoproj.io/instance' };

interface Values {
  readonly values: unknown;
  readonly at: FieldPath;
}

function isOfArgoChart({ values }: Values): boolean {
  const parts = [['configs'], ['server', 'config'], ['repoServer'], ['applicationSet']];
  return parts.some((path) => isRecord(fieldAt(values, ...path)));
}

/**
 * The places where the chart's values may be: the top of a values file, under a dependency's name in an umbrella
 * chart's values, or in an Application that deploys the chart.
 */
function candidatesIn(value: Found['value']): Values[] {
  if (value['kind'] === undefined)
    return [
      { values: value, at: [] },
      ...Object.entries(value).map(([key, values]) => ({ values, at: [key] })),
    ];
  if (value['kind'] !== 'Application') return [];
  return [fieldAt(value, 'spec', 'source'), ...listAt(value, 'spec', 'sources')]
    .filter((source) => textAt(source, 'chart') === 'argo-cd')
    .map((source) => ({
      values:
        fieldAt(source, 'helm', 'valuesObject') ??
        readDocuments(textAt(source, 'helm', 'values'), 'helm.values')[0]?.value,
      at: ['spec'],
    }));
}

/** The chart renders every value as a string. */
function asTexts(map: unknown): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(isRecord(map) ? map : {}).map(([key, item]) => [
      key,
      typeof item === 'boolean' || typeof item === 'number' ? String(item) : item,
    ]),
  );
}

/**
 * If the document holds values for Argo CD's Helm chart, returns the two ConfigMaps and the cluster Secrets that
 * the chart would create.
 */
export function objectsOfChartValues({ value, origin }: Found): Found[] {
  const { values, at } = candidatesIn(value).find(isOfArgoChart) ?? {};
  if (at === undefined) return [];
  const made = (from: FieldPath, object: Found['value']): Found => ({
    value: { apiVersion: 'v1', ...object },
    origin: { locate: (path = []) => origin.locate([...at, ...from, ...path.slice(1)]) },
  });
  const { create: _, annotations: __, ...settings } = asTexts(fieldAt(values, 'configs', 'cm'));
  const data = { ...CHART_DEFAULTS, ...asTexts(fieldAt(values, 'server', 'config')), ...settings };
  const given = fieldAt(values, 'configs', 'clusterCredentials');
  // `clusterCredentials` was a list before version 7 of the chart.
  const clusters: [string, unknown][] = Array.isArray(given)
    ? given.map((cluster: unknown) => [textAt(cluster, 'name'), cluster])
    : Object.entries(isRecord(given) ? given : {});
  return [
    made(['configs', 'cm'], { kind: 'ConfigMap', metadata: { name: 'argocd-cm' }, data }),
    made(['configs', 'params'], {
      kind: 'ConfigMap',
      metadata: { name: PARAMETERS_MAP },
      data: asTexts(fieldAt(values, 'configs', 'params')),
    }),
    ...clusters.map(([name, cluster]) =>
      made(['configs', 'clusterCredentials'], {
        kind: 'Secret',
        metadata: {
          name: `argocd-cluster-${name}`,
          labels: { ...asTexts(fieldAt(cluster, 'labels')), [Label.secretType]: 'cluster' },
          annotations: asTexts(fieldAt(cluster, 'annotations')),
        },
        stringData: { name, server: textAt(cluster, 'server'), project: textAt(cluster, 'project') },
      }),
    ),
  ];
}
