import { fieldAt, isRecord } from '../../formats/fields.ts';
import { isSkipped } from '../../engine/sync/rules/hooks.ts';
import type { FieldProblem } from '../../model/field-problems.ts';
import { ARGO_API_VERSION } from '../../model/names.ts';
import { type KubeObject, splitApiVersion } from '../../model/object.ts';
import { readInputs } from '../files.ts';
import { textOf } from '../find/may-define-apps.ts';
import type { Problem } from '../problem.ts';
import type { Survey, SurveyedApp } from '../find/survey.ts';
import type { Workspace } from '../workspace.ts';
import { checkBuiltIn, type Findings, SCHEMA_VERSION } from './schemas/built-in.ts';
import { createCustomCheck, defines } from './schemas/custom.ts';

const CRD = 'CustomResourceDefinition';
const LABEL_VALUE = /^(?:[a-zA-Z0-9](?:[\w.-]{0,61}[a-zA-Z0-9])?)?$/;
const CHECKED_ELSEWHERE = ['Application', 'ApplicationSet', 'AppProject'];

/**
 * The object as the API server would receive it: plain JSON, without the status. For built-in kinds, null means
 * "not set".
 */
function asSent(given: KubeObject, keepsNulls: boolean): KubeObject {
  const { status: _, ...object } = given;
  const copy = (value: unknown): unknown => {
    if (typeof value === 'bigint') return Number(value);
    const isKept = (item: unknown): boolean => keepsNulls || item !== null;
    if (Array.isArray(value)) return value.map((item) => (isKept(item) ? copy(item) : undefined));
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).flatMap(([key, item]) => (isKept(item) ? [[key, copy(item)]] : [])),
    );
  };
  return copy(object) as KubeObject;
}

/** Checks two API server rules that are not in any schema, and are often broken: label values and selectors. */
function ruleFaults(object: KubeObject): FieldProblem[] {
  const labels = Object.entries(object.metadata.labels ?? {})
    .filter(([, value]) => !LABEL_VALUE.test(value))
    .map(([key]) => ({
      path: ['metadata', 'labels', key],
      message: `the label ${key} takes up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`,
    }));
  const selector = object.apiVersion === 'apps/v1' && fieldAt(object, 'spec', 'selector', 'matchLabels');
  const unmatched = Object.entries(isRecord(selector) ? selector : {})
    .filter(
      ([key, value]) =>
        (fieldAt(object, 'spec', 'template', 'metadata', 'labels', key) ?? '') !== (value ?? ''),
    )
    .map(([key]) => ({
      path: ['spec', 'selector', 'matchLabels', key],
      message: `spec.selector does not match the label ${key} of spec.template`,
    }));
  return [...labels, ...unmatched];
}

/**
 * Returns a lookup of an object's CRDs: those that apps render or `--config` supplies, or else those in files
 * under the paths.
 */
function createDefinitionFinder(
  workspace: Workspace,
  survey: Survey,
): (object: KubeObject) => readonly unknown[] {
  const rendered = survey.apps.flatMap(({ manifests = [] }) => manifests.filter(({ kind }) => kind === CRD));
  const known = [...new Set([...rendered, ...workspace.cluster.objects(CRD)])];
  const inFiles = new Map<string, unknown[]>();
  return (object) => {
    const { group } = splitApiVersion(object.apiVersion);
    const deployed = known.filter((each) => defines(each, object));
    if (deployed.length > 0) return deployed;
    if (!inFiles.has(group)) {
      const files = workspace.files.scan.crdFiles.filter(({ path }) => textOf(path).includes(`.${group}`));
      inFiles.set(
        group,
        readInputs(files).found.map(({ value }) => value),
      );
    }
    // Skip patches of a CRD, which have no `spec.versions`.
    return (inFiles.get(group) ?? []).filter(
      (each) => defines(each, object) && fieldAt(each, 'spec', 'versions'),
    );
  };
}

/** Checks an app's resources against the schemas of the built-in kinds and of the repository's CRDs. */
export function createResourceCheck(
  workspace: Workspace,
  survey: Survey,
): (app: SurveyedApp) => Promise<Problem[]> {
  const definitionsOf = createDefinitionFinder(workspace, survey);
  const checkCustom = createCustomCheck();
  const minor = Number(/^v?1\.(\d+)/.exec(workspace.flags.kubeVersion ?? '')?.[1] ?? 0);
  const size = ({ faults, unknown }: Findings): number => faults.length + unknown.length;

  async function problemsOf(app: SurveyedApp, object: KubeObject): Promise<Problem[]> {
    const builtIn = object.kind === CRD ? undefined : await checkBuiltIn(asSent(object, false));
    // If installations have different versions of a CRD, a resource only has to match one.
    const custom =
      builtIn || object.kind === CRD
        ? []
        : definitionsOf(object).map((each) => checkCustom(each, asSent(object, true)));
    const { faults = [], unknown = [] } = builtIn ?? custom.toSorted((a, b) => size(a) - size(b))[0] ?? {};
    const report =
      (severity: Problem['severity']) =>
      ({ path, message }: FieldProblem): Problem => ({
        severity,
        where: (app.originOf?.(object) ?? app.origin).locate(path),
        message: `${object.kind} ${object.metadata.name || object.metadata.generateName}: ${message}`,
        name: app.object.metadata.name,
      });
    const mayBeNewer = builtIn !== undefined && minor > SCHEMA_VERSION;
    return [
      ...[...faults, ...ruleFaults(object)].map(report('error')),
      ...unknown.map(report(mayBeNewer ? 'warning' : 'error')),
    ];
  }

  return async (app) => {
    const isOurs = ({ apiVersion, kind }: KubeObject): boolean =>
      apiVersion === ARGO_API_VERSION && CHECKED_ELSEWHERE.includes(kind);
    const objects = (app.manifests ?? []).filter((object) => !isOurs(object) && !isSkipped(object));
    return (await Promise.all(objects.map((object) => problemsOf(app, object)))).flat();
  };
}
