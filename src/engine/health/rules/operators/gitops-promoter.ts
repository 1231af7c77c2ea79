import { listAt, textAt } from '../../../../formats/fields.ts';
import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { decidedBy, type Operator } from '../shapes.ts';
import { all, type Description, field, isFalse, isTrue, not } from '../signs.ts';
import { health, struggling } from '../status.ts';

const READY: Description = decidedBy('Ready');

/** A gate reports a phase for each environment. */
const GATE: Description = {
  degraded: [isFalse('Ready'), field('status.environments.*.phase', 'failure')],
  progressing: [field('status.environments.*.phase', /^(?!success$)/)],
  healthy: [isTrue('Ready')],
};

/** An environment is settled when the commit that is proposed for it is the active one. */
function promotionHealth(object: KubeObject, environments: readonly unknown[]): Health {
  const reconciled = describedHealth(READY, object);
  if (reconciled.status !== 'Healthy') return reconciled;
  if (environments.length === 0) return struggling('It has no environments yet');
  for (const environment of environments) {
    const [active, proposed] = ['active', 'proposed'].map((side) => textAt(environment, side, 'dry', 'sha'));
    const name = textAt(environment, 'branch') || textAt(object, 'spec', 'activeBranch');
    if (!active || active !== proposed)
      return health('Progressing', `Waiting for ${proposed || 'a commit'} to be promoted to ${name}`);
  }
  return reconciled;
}

/** Also requires the checks on each active commit to pass, since they gate its promotion to the next environment. */
function strategyHealth(strategy: KubeObject): Health {
  const promoted = promotionHealth(strategy, listAt(strategy, 'status', 'environments'));
  const checks = 'status.environments.*.active.commitStatuses.*.phase';
  return promoted.status === 'Healthy'
    ? describedHealth(
        { degraded: [field(checks, 'failure')], healthy: [not(field(checks, 'pending'))] },
        strategy,
      )
    : promoted;
}

export const gitopsPromoter: Operator = {
  name: 'GitOps Promoter',
  groups: {
    'promoter.argoproj.io': {
      PromotionStrategy: strategyHealth,
      ChangeTransferPolicy: (object) => promotionHealth(object, [object['status']]),
      // A CommitStatus that reports a failed check is itself working, so only Ready counts.
      'CommitStatus PullRequest': READY,
      'GitRepository ScmProvider ClusterScmProvider': READY,
      'GitCommitStatus TimedCommitStatus WebRequestCommitStatus': GATE,
      ArgoCDCommitStatus: {
        ...READY,
        struggling: [all(isTrue('Ready'), not(field('status.applicationsSelected')))],
      },
    },
  },
};
