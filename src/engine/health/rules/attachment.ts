import { listAt } from '../../../formats/fields.ts';
import type { Health } from '../../../model/application.ts';
import type { KubeObject } from '../../../model/object.ts';
import { describedHealth } from './described.ts';
import { all, type Description, isFalse, isTrue, not, type Sign } from './signs.ts';

/** A condition that is False, except with the reason Pending, which means that the controller has not decided yet. */
export const refused = (type: string): Sign => all(isFalse(type), not(isFalse(type, 'Pending')));

const ANCESTOR: Description = {
  degraded: [refused('Accepted'), refused('ResolvedRefs')],
  healthy: [isTrue('Accepted')],
};

/** A Gateway API policy has conditions for each gateway that it affects (its ancestors). All must accept it. */
export function attachmentHealth(policy: KubeObject): Health | undefined {
  const verdicts = listAt(policy, 'status', 'ancestors').map((status) =>
    describedHealth(ANCESTOR, { ...policy, status }),
  );
  const worst = ['Degraded', 'Progressing'].flatMap((status) =>
    verdicts.filter((each) => each.status === status),
  );
  return worst[0] ?? verdicts[0];
}
