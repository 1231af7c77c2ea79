import { type Application, applicationSchema, applicationSpecSchema } from '../model/application.ts';
import type { ApplicationSet } from '../model/applicationset.ts';
import { InputError } from '../messages/errors.ts';
import { ARGO_API_VERSION, Finalizer } from '../model/names.ts';
import { fieldAt, isRecord } from '../formats/fields.ts';
import { describeIssues } from '../model/schema.ts';
import { withoutNulls } from '../formats/without-nulls.ts';
import type { Dict } from '../template/go/values.ts';
import { readYaml } from '../yaml/read.ts';
import type { Context } from './context.ts';
import { checkFields, tidySpec } from './spec-fields.ts';
import { applyPatch } from './template-merge.ts';

const NAME = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const LONGEST_NAME = 253;

/** Renders the template with one element's parameters, then applies `templatePatch`. */
export function fillTemplate(
  template: unknown,
  params: Dict,
  { set, templating, yamlBudget }: Context,
): unknown {
  const { templatePatch, syncPolicy } = set.spec;
  const filler = templating.with(params);
  let draft = filler.fields(template, ['spec', 'template']);
  const finalizers = fieldAt(draft, 'metadata', 'finalizers');
  if (
    !syncPolicy?.preserveResourcesOnDeletion &&
    params.size > 0 &&
    !(Array.isArray(finalizers) && finalizers.length > 0)
  ) {
    draft = applyPatch(draft, { metadata: { finalizers: [Finalizer.resources] } });
  }
  if (templatePatch === undefined) return draft;
  const patch =
    readYaml(
      filler.text(templatePatch, ['spec', 'templatePatch']),
      'the output of spec.templatePatch',
      yamlBudget,
    ) ?? {};
  if (!isRecord(patch)) throw new InputError('the output of spec.templatePatch must be a map');
  const other = Object.keys(patch).find((key) => !['apiVersion', 'kind', 'metadata', 'spec'].includes(key));
  if (other !== undefined)
    throw new InputError(`spec.templatePatch may set metadata and spec, not ${other.slice(0, 100)}`);
  checkFields(applicationSpecSchema, patch['spec'], ['spec'], 'spec.templatePatch: ');
  // As in Argo CD, the patch may not change the project: it is templated text, into which a parameter could inject
  // fields.
  return applyPatch(applyPatch(draft, patch), { spec: { project: fieldAt(draft, 'spec', 'project') } });
}

/** Validates a rendered template, and turns it into an Application in the set's namespace. */
export function toApplication(draft: unknown, set: ApplicationSet): Application {
  const [name = '', labels, annotations, finalizers] = ['name', 'labels', 'annotations', 'finalizers'].map(
    (field) => fieldAt(draft, 'metadata', field),
  );
  const metadata = Object.entries({
    name,
    namespace: set.metadata.namespace,
    labels,
    annotations,
    finalizers,
  });
  const parsed = applicationSchema.safeParse({
    apiVersion: ARGO_API_VERSION,
    kind: 'Application',
    metadata: Object.fromEntries(
      metadata.filter(
        ([, value]) =>
          value !== undefined && !(typeof value === 'object' && Object.keys(value ?? {}).length === 0),
      ),
    ),
    spec: withoutNulls(fieldAt(draft, 'spec'), ['valuesObject']),
  });
  if (!parsed.success) throw new InputError(describeIssues(parsed.error));
  const app = parsed.data;
  if (app.metadata.name.length > LONGEST_NAME || !NAME.test(app.metadata.name)) {
    throw new InputError(
      `metadata.name ${JSON.stringify(app.metadata.name.slice(0, LONGEST_NAME))} is not a valid name: use up to ${LONGEST_NAME} lower-case letters, digits, - and .`,
    );
  }
  return { ...app, spec: tidySpec(app.spec) };
}
