import { APPROVAL_PREFIX, SetAnnotation } from '../model/applicationset.ts';
import { Annotation, ARGO_GROUP, OperationInfo } from '../model/names.ts';
import type { KubeObject } from '../model/object.ts';
import { LABELS } from './manifests.ts';

/** A made-up RBAC verb that marks a syncer. Other tools also have `patch` without `update`, and the policy must skip them. */
export const SYNC_VERB = 'sync';
export const POLICY_KIND = {
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  kind: 'ValidatingAdmissionPolicy',
};

/** A CEL expression that must hold, and what a syncer is told if it does not. */
type Rule = readonly [expression: string, message: string];

const list = (items: readonly string[]): string => JSON.stringify(items);

/** CEL for: two maps are equal, except for some keys. Listing what may differ also protects fields that are added later. */
function sameBut(now: string, before: string, keys: readonly string[], prefix?: string): string {
  const mayDiffer = `k in ${list(keys)}${prefix ? ` || k.startsWith('${prefix}')` : ''}`;
  return (
    `${now}.all(k, ${mayDiffer} || (k in ${before} && ${now}[k] == ${before}[k])) && ` +
    `${before}.all(k, ${mayDiffer} || k in ${now})`
  );
}

const NOW = 'variables.now.metadata.?annotations.orValue({})';
const BEFORE = 'variables.before.metadata.?annotations.orValue({})';

/** Annotations whose key `k` meets the condition are `Signed`: a syncer writes them only with their own name and groups. */
function signedRule(condition: string, what: string): Rule {
  const lines = `string(${NOW}[k]).split('\\n')`;
  return [
    `${NOW}.all(k, !(${condition}) || (k in ${BEFORE} && ${NOW}[k] == ${BEFORE}[k]) || (` +
      `size(${lines}) > 1 && ${lines}[0] == request.userInfo.username && ` +
      `${lines}[1].split(',').all(g, g == '' || g in request.userInfo.groups)))`,
    `a syncer may give ${what} only in their own name`,
  ];
}

function metadataRules(annotations: readonly string[], prefix?: string): Rule[] {
  const byServer = ['generation', 'managedFields', 'resourceVersion'];
  return [
    [
      sameBut('variables.now.metadata', 'variables.before.metadata', ['annotations', ...byServer]),
      'a syncer may not change labels, finalizers or owners',
    ],
    [
      sameBut(NOW, BEFORE, annotations, prefix),
      `a syncer may change no annotations but ${annotations.join(', ')}`,
    ],
  ];
}

/** For an annotation that holds an ID, a space and a user's name. */
function ownNameRule(name: string): Rule {
  const [now, before] = ['now', 'before'].map(
    (it) => `string(variables.${it}.metadata.?annotations[?'${name}'].orValue(''))`,
  );
  return [
    `${now} in ['', ${before}, ${now}.split(' ')[0] + ' ' + request.userInfo.username]`,
    `a syncer may name no one else in ${name}`,
  ];
}

const APP_VARIABLES = {
  status: 'variables.now.?status.orValue({})',
  oldStatus: 'variables.before.?status.orValue({})',
  phase: "variables.oldStatus.?operationState.?phase.orValue('')",
  keepsOperation: 'variables.now.?operation.orValue({}) == variables.before.?operation.orValue({})',
  request: 'variables.keepsOperation ? dyn({}) : variables.now.?operation.orValue({})',
  sync: 'variables.request.?sync.orValue({})',
  sources: 'variables.before.spec.?sources.orValue([variables.before.spec.?source.orValue({})])',
  targets: "variables.sources.map(s, s.?targetRevision.orValue('') == '' ? 'HEAD' : s.targetRevision)",
  known: 'variables.oldStatus.?history.orValue([]) + [variables.oldStatus.?sync.orValue({})]',
  options: 'variables.before.spec.?syncPolicy.?syncOptions.orValue([])',
};

/** The options that `app sync` has flags for. Any other, or the loss of one, could lift a guard of the app. */
const SWITCHES = ['Replace', 'ServerSideApply', 'ApplyOutOfSyncOnly'];
const SYNC_FIELDS = ['revision', 'revisions', 'prune', 'dryRun', 'syncOptions', 'syncStrategy', 'resources'];

const APP_RULES: readonly Rule[] = [
  [
    sameBut('variables.now', 'variables.before', ['metadata', 'operation', 'status']),
    "a syncer may not change an Application's spec",
  ],
  ...metadataRules([
    Annotation.refresh,
    Annotation.deletionApproved,
    Annotation.terminated,
    Annotation.confirmed,
    Annotation.hold,
  ]),
  signedRule(`k == '${Annotation.hold}'`, 'a hold'),
  ...[Annotation.confirmed, Annotation.terminated].map(ownNameRule),
  [
    `variables.status == variables.oldStatus || (variables.phase == 'Running' && ` +
      `variables.status.?operationState.?phase.orValue('') == 'Terminating' && ` +
      `${sameBut('variables.status', 'variables.oldStatus', ['operationState'])} && ` +
      `${sameBut('variables.status.operationState', 'variables.oldStatus.operationState', ['phase'])})`,
    'a syncer may change nothing in the status but a Running operation to Terminating',
  ],
  [
    `variables.keepsOperation || (!(variables.phase in ['Running', 'Terminating']) && ` +
      '!(has(variables.now.operation) && has(variables.before.operation)))',
    'a syncer may not change an operation that is under way: terminate it first',
  ],
  [
    `variables.request.all(k, k in ${list(['sync', 'initiatedBy', 'info', 'retry'])}) && ` +
      `variables.sync.all(k, k in ${list(SYNC_FIELDS)})`,
    `a syncer's operation may not bring its own sources or manifests: operation.sync takes ${SYNC_FIELDS.join(', ')}`,
  ],
  [
    "(variables.sync.?revision.orValue('') in [''] + variables.targets || " +
      "variables.known.exists(e, e.?revision.orValue('') == variables.sync.revision)) && " +
      '(variables.sync.?revisions.orValue([]) in [[], variables.targets] || ' +
      'variables.known.exists(e, e.?revisions.orValue([]) == variables.sync.revisions))',
    "a syncer may sync only to the app's targetRevision, the revision in its status or one in its history",
  ],
  [
    '!has(variables.sync.syncOptions) || (' +
      `variables.sync.syncOptions.all(o, o in variables.options || o in ${list(SWITCHES.map((name) => `${name}=true`))}) && ` +
      `variables.options.all(o, o in variables.sync.syncOptions || o.split('=')[0] in ${list(SWITCHES)}))`,
    `a syncer's operation must keep the app's syncOptions, and may add only ${SWITCHES.join(', ')}`,
  ],
  [
    'variables.request.?initiatedBy.?username.orValue(request.userInfo.username) == request.userInfo.username && ' +
      '!variables.request.?initiatedBy.?automated.orValue(false)',
    "a syncer's operation may name no one else in initiatedBy",
  ],
  [
    `!variables.request.?info.orValue([]).exists(e, e.name == '${OperationInfo.breakGlass}') || ` +
      "variables.request.?initiatedBy.?username.orValue('') == request.userInfo.username",
    'a syncer who breaks the glass must give their name in initiatedBy',
  ],
  [
    "variables.request.?info.orValue([]).all(e, !e.name.startsWith('tiphys.io/') || " +
      `e.name in ${list([OperationInfo.rollback, OperationInfo.ticket, OperationInfo.preview, OperationInfo.breakGlass])})`,
    "a syncer's operation may not carry the controller's own tiphys.io/ entries in info",
  ],
];

const IS_APPROVAL = `k.startsWith('${APPROVAL_PREFIX}')`;

const SET_RULES: readonly Rule[] = [
  [
    sameBut('variables.now', 'variables.before', ['metadata']),
    "a syncer may not change an ApplicationSet's spec",
  ],
  ...metadataRules(
    [
      SetAnnotation.refresh,
      SetAnnotation.paused,
      SetAnnotation.aborted,
      SetAnnotation.steered,
      SetAnnotation.undo,
    ],
    APPROVAL_PREFIX,
  ),
  signedRule(
    `${IS_APPROVAL} || k in ${list([SetAnnotation.undo, SetAnnotation.steered])}`,
    'an approval or an order',
  ),
  [
    `${BEFORE}.all(k, !${IS_APPROVAL} || (k in ${NOW} && ${NOW}[k] == ${BEFORE}[k]) || ` +
      `string(${BEFORE}[k]).split('\\n')[0] == request.userInfo.username)`,
    "a syncer may not change or withdraw someone else's approval",
  ],
];

function policy(resource: string, variables: Record<string, string>, rules: readonly Rule[]): KubeObject[] {
  const apiVersion = `${POLICY_KIND.group}/${POLICY_KIND.version}`;
  const metadata = { name: `tiphys-syncer-${resource}`, labels: LABELS };
  const may = (verb: string): string => `authorizer.requestResource.check('${verb}').allowed()`;
  const spec = {
    failurePolicy: 'Fail',
    matchConstraints: {
      resourceRules: [
        { apiGroups: [ARGO_GROUP], apiVersions: ['*'], operations: ['UPDATE'], resources: [resource] },
      ],
    },
    matchConditions: [{ name: 'is-a-syncer', expression: `!${may('update')} && ${may(SYNC_VERB)}` }],
    variables: Object.entries({ now: 'dyn(object)', before: 'dyn(oldObject)', ...variables }).map(
      ([name, expression]) => ({ name, expression }),
    ),
    validations: rules.map(([expression, message]) => ({ expression, message, reason: 'Forbidden' })),
  };
  const binding = { policyName: metadata.name, validationActions: ['Deny'] };
  return [
    { apiVersion, kind: POLICY_KIND.kind, metadata, spec },
    { apiVersion, kind: `${POLICY_KIND.kind}Binding`, metadata, spec: binding },
  ];
}

/** RBAC cannot limit `patch` to some fields, so admission policies limit a syncer to those that operating an app needs. */
export function syncerPolicies(): KubeObject[] {
  return [...policy('applications', APP_VARIABLES, APP_RULES), ...policy('applicationsets', {}, SET_RULES)];
}
