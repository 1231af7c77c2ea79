import { listAt } from '../../../../formats/fields.ts';
import type { Health } from '../../../../model/application.ts';
import type { KubeObject } from '../../../../model/object.ts';
import { describedHealth } from '../described.ts';
import { type Operator, phases } from '../shapes.ts';
import { all, type Description, field } from '../signs.ts';
import { countAt, health } from '../status.ts';

/** A new application is red until its pods are up, so red is not a failure at first. */
const APPLICATION: Description = {
  ...phases('status.health', { healthy: ['green'], progressing: ['yellow', 'red'] }),
  struggling: [field('status.health', 'red')],
};

const CLUSTER: Description = {
  degraded: [
    field('status.phase', 'Invalid'),
    all(field('status.health', 'red'), field('status.phase', 'Ready')),
  ],
  healthy: [field('status.phase', 'Ready'), field('status.health', 'green')],
};

/** A cluster can be green with fewer nodes than its spec asks for, so check the node count too. */
function elasticsearchHealth(cluster: KubeObject): Health {
  const judged = describedHealth(CLUSTER, cluster);
  const wanted = listAt(cluster, 'spec', 'nodeSets').reduce<number>(
    (sum, set) => sum + countAt(set, 'count'),
    0,
  );
  const available = countAt(cluster, 'status', 'availableNodes');
  return judged.status === 'Healthy' && available < wanted
    ? health('Progressing', `${available} of ${wanted} nodes are available`)
    : judged;
}

export const elastic: Operator = {
  name: 'Elastic Cloud on Kubernetes',
  groups: {
    'elasticsearch.k8s.elastic.co': { Elasticsearch: elasticsearchHealth },
    'agent.k8s.elastic.co': { Agent: APPLICATION },
    'apm.k8s.elastic.co': { ApmServer: APPLICATION },
    'beat.k8s.elastic.co': { Beat: APPLICATION },
    'kibana.k8s.elastic.co': { Kibana: APPLICATION },
    'logstash.k8s.elastic.co': { Logstash: APPLICATION },
  },
};
