import type { Operator } from '../shapes.ts';
import { any, type Description, field, isFalse, isTrue } from '../signs.ts';

const READY: Description = {
  suspended: [field('spec.suspend', true)],
  degraded: [isFalse('Ready', /Failed$|Error$/)],
  healthy: [isTrue('Ready')],
};

/** Complete is also True for a failed Job. A sync does not wait for a scheduled one. */
const JOB: Description = {
  degraded: [isTrue('Complete', /Failed$/), isFalse('Complete', /Failed$/)],
  healthy: [any(isTrue('Complete'), isFalse('Complete', /^CronJob/))],
};

const KINDS = { 'MariaDB MaxScale Database User Grant Connection': READY, 'Backup Restore SqlJob': JOB };

export const mariadb: Operator = {
  name: 'MariaDB',
  groups: {
    'k8s.mariadb.com': KINDS,
    'mariadb.mmontes.io': KINDS,
  },
};
