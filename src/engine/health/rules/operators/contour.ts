import { decidedBy, type Operator } from '../shapes.ts';
import { all, any, field, not } from '../signs.ts';

const ERRORS = 'status.conditions.*.errors.*.reason';
/** A proxy still serves its other routes while an included proxy, often another team's, is missing. */
const ONLY_LACKS_CHILDREN = all(
  field(ERRORS, 'IncludeNotFound'),
  not(field(ERRORS, /^(?!IncludeNotFound$)/)),
);

export const contour: Operator = {
  name: 'Contour',
  groups: {
    'projectcontour.io': {
      HTTPProxy: {
        degraded: [all(field('status.currentStatus', 'invalid', 'orphaned'), not(ONLY_LACKS_CHILDREN))],
        healthy: [any(field('status.currentStatus', 'valid'), ONLY_LACKS_CHILDREN)],
        message: 'status.description',
        generation: 'status.conditions.*.observedGeneration',
      },
      ExtensionService: decidedBy('Valid'),
    },
  },
};
