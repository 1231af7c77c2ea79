import { describeKey, keyOf, keyText } from '../../../model/object.ts';
import { someOf } from '../../../state/conditions.ts';
import type { Objection, RemovalFacts } from './types.ts';

/** Keeps an object that another app's source has. The caller hands the object over to that app. */
export function wantedByAnother({ heir }: RemovalFacts): Objection | undefined {
  return heir && { kind: 'keep', reason: 'wanted', message: `Application ${heir.instance} wants it`, heir };
}

/** G13: data is deleted only if a commit removed it, or a person deleted its app or confirmed the deletion. */
export function protectsData(facts: RemovalFacts): Objection | undefined {
  const { cause, live, data = [], stillWanted, doubt, confirmed } = facts;
  if (data.length === 0) return undefined;
  const dependents = data.filter((key) => keyText(key) !== keyText(keyOf(live)));
  const loss =
    dependents.length > 0
      ? `deleting it would also delete ${someOf(dependents.map(describeKey))}`
      : 'it holds data';
  const objection = (kind: Objection['kind'], why: string): Objection => ({
    kind,
    reason: 'data',
    message: `${loss}, and ${why}`,
  });
  if (cause === 'hook') return objection('keep', "a hook's policy deletes no data");
  if (cause === 'rollback') return objection('keep', 'a rollback deletes no data');
  if (stillWanted) return objection('keep', "the app's newest revision has it");
  const why = cause === 'recreate' ? 'the sync would delete and recreate it' : doubt;
  return why === undefined || confirmed(live) ? undefined : objection('confirm', why);
}
