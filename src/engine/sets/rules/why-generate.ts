import type { Application } from '../../../model/application.ts';
import type { ApplicationSet } from '../../../model/applicationset.ts';
import { retirementConfirmedBy } from '../../confirmation/rules/retirement.ts';
import { awaitsTurn } from '../../rollout/rules/guards.ts';
import { isKept, recordOf, nameDigest, whyOutdated } from './record.ts';

/**
 * Why the set's apps must be generated again. Judges only by the set and its apps, without running the
 * generators.
 */
export function whyGenerate(set: ApplicationSet, owned: readonly Application[]): string | undefined {
  const [record, outdated] = [recordOf(set), whyOutdated(set, owned)];
  if (record === undefined || outdated !== undefined) return outdated;
  const among = (marks: readonly string[] = []): Application[] => {
    const known = new Set(marks);
    return known.size > 0 ? owned.filter((app) => known.has(nameDigest(app))) : [];
  };
  const retired = among(record.retired);
  if (retired.some(retirementConfirmedBy)) return 'a deletion was confirmed';
  if (retired.filter(isKept).length !== (record.kept ?? 0))
    return 'an annotation that protects an Application from deletion has changed';
  if (!among(record.awaitsTurn).every(awaitsTurn(set))) return 'the rollout now allows a held deletion';
  const deleting = owned.some((app) => app.metadata.deletionTimestamp);
  return record.deletesMore && !deleting ? 'an Application is still to be deleted' : undefined;
}
