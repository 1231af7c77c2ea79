import type { z } from 'zod';
import { someOf } from '../../state/conditions.ts';
import { hasBuiltInHealth, isCustomKind } from '../../engine/health/rules/index.ts';
import { clusterInfoOf } from '../../kube/cluster-secret.ts';
import { Kind } from '../../kube/kinds.ts';
import { type Application, applicationSchema } from '../../model/application.ts';
import { applicationSetSchema } from '../../model/applicationset.ts';
import type { ObjectMeta } from '../../model/object.ts';
import { defaultSettings } from '../../state/settings/parse.ts';
import { projectSchema } from '../../model/project.ts';
import type { Settings } from '../../model/settings.ts';
import { schemaProblems, unknownFields } from '../../model/field-problems.ts';
import { scriptFor } from '../../engine/health/scripts.ts';
import { listApps, shownName } from '../apps.ts';
import { type Installation, listSecrets } from '../installation.ts';
import { readSettings } from '../settings.ts';
import { hasArgoCdServer } from './argocd.ts';
import { attempt, type Finding, finding } from './finding.ts';
import { setRemarks } from './sets.ts';
import { appRemarks, clusterRemarks, projectRemarks, type Remark, repositoryRemarks } from './support.ts';

type Named = { readonly kind: string; readonly metadata: ObjectMeta };

/** Reports an object's schema errors if it has any, and otherwise its unknown fields and `remarks`. */
function parsed<Value>(
  schema: z.ZodType<Value>,
  remarks: (value: Value) => Remark[],
): (object: Named) => Remark[] {
  return (object) => {
    const result = schema.safeParse(object);
    if (!result.success) return schemaProblems(result.error, object).map(({ message }) => ['fail', message]);
    const unknown = unknownFields(schema, object).map(({ message }): Remark => [
      'warn',
      `${message}: it has no effect`,
    ]);
    return [...unknown, ...remarks(result.data)];
  };
}

function checkHealthScripts(apps: readonly Application[], settings: Settings): Finding[] {
  const kinds = apps
    .flatMap((app) => app.status?.resources ?? [])
    .map(({ group = '', kind = '' }) => ({ group, kind }))
    .filter(
      (kind) => isCustomKind(kind) && !hasBuiltInHealth(kind) && !scriptFor(settings.healthScripts, kind),
    )
    .map(({ group, kind }) => `${group}/${kind}`);
  if (kinds.length === 0) return [];
  const listed = someOf([...new Set(kinds)].toSorted(), 10);
  return [
    finding(
      'warn',
      'health',
      `these kinds have no built-in rule and no script in argocd-cm, so their standard status fields decide: ${listed}`,
    ),
  ];
}

/** What the installation's objects use that is not supported. */
export async function checkResources(installation: Installation, isAtWork: boolean): Promise<Finding[]> {
  const { client, namespace } = installation;
  const checkAll = <Item extends Named>(
    title: string,
    listing: Promise<readonly Item[]>,
    remarks: (object: Item) => Remark[],
  ): Promise<Finding[]> =>
    attempt(title, async () => {
      const objects = await listing;
      const found = objects.map((object) =>
        remarks(object).map(([status, message]) =>
          finding(status, `${object.kind} ${shownName(installation, object)}`, message),
        ),
      );
      const fine = found.filter((each) => each.length === 0).length;
      return [
        finding(
          'ok',
          title,
          objects.length === 0 ? 'none' : `${fine} of ${objects.length} use only what is supported`,
        ),
        ...found.flat(),
      ];
    });

  const settings = readSettings(installation);
  const apps = listApps(installation);
  const projects = client.list(Kind.project, { namespace });
  const clusters = listSecrets(installation, 'cluster');
  const repositories = Promise.all([
    listSecrets(installation, 'repository'),
    listSecrets(installation, 'repo-creds'),
  ]);
  const sets = client.list(Kind.applicationSet, { namespace });
  await Promise.allSettled([settings, apps, projects, clusters, repositories, sets]);
  const known = {
    namespace,
    settings: await settings.catch(() => defaultSettings),
    projects: await projects.then(
      (all) => all.map(({ metadata }) => metadata.name),
      () => undefined,
    ),
    clusters: await clusters.then(
      (all) => all.map(clusterInfoOf),
      () => undefined,
    ),
  };
  const hasServer = await hasArgoCdServer(installation).catch(() => false);
  const checks = await Promise.all([
    attempt('argocd-cm', async () => {
      const found = (await settings).unsupported.map(({ key, reason }) =>
        finding('warn', 'argocd-cm', `${key} is not honoured: ${reason}`),
      );
      return found.length > 0 ? found : [finding('ok', 'argocd-cm', 'uses only what is supported')];
    }),
    checkAll('clusters', clusters, (secret) => clusterRemarks(secret, isAtWork)),
    checkAll(
      'repositories',
      repositories.then((lists) => lists.flat()),
      repositoryRemarks,
    ),
    checkAll(
      'AppProjects',
      projects,
      parsed(projectSchema, (project) => projectRemarks(project, hasServer)),
    ),
    checkAll('ApplicationSets', sets, parsed(applicationSetSchema, setRemarks)),
    checkAll(
      'Applications',
      apps,
      parsed(applicationSchema, (app) => appRemarks(app, known)),
    ),
  ]);
  return [...checks.flat(), ...checkHealthScripts(await apps.catch(() => []), known.settings)];
}
