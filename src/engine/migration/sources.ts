import type { ApplicationStatus } from '../../model/application.ts';
import type { Source } from '../../model/source.ts';
import { publicSource, sourcesOf } from '../../model/target.ts';
import { trimHistory } from '../sync/rules/history.ts';
import { shownSource, WITHHELD } from './format-1.ts';

/**
 * Replaces Helm values that cannot be restored. It is deliberately not a YAML map, so that a rollback to this entry
 * fails instead of deploying the chart's defaults.
 */
const LOST = 'these Helm values were not kept';

interface HasSources {
  readonly source?: Source;
  readonly sources?: Source[];
}

const isWithheld = (source: Source): boolean => source.helm?.values?.startsWith(WITHHELD) === true;

export function withholdsValues({ sync, history = [], operationState }: ApplicationStatus = {}): boolean {
  return [sync?.comparedTo, operationState?.syncResult, ...history].flatMap(sourcesOf).some(isWithheld);
}

/** The status with the withheld Helm values of its sources restored from `known`. */
export function withWholeSources(
  app: Parameters<typeof trimHistory>[0],
  known: readonly Source[],
): ApplicationStatus {
  const byMark = new Map(known.map((source) => [shownSource(source).helm?.values, publicSource(source)]));
  const whole = (source: Source): Source =>
    isWithheld(source)
      ? (byMark.get(source.helm?.values) ?? { ...source, helm: { ...source.helm, values: LOST } })
      : source;
  const restored = <Holder extends HasSources>(holder: Holder): Holder => ({
    ...holder,
    source: holder.source && whole(holder.source),
    sources: holder.sources?.map(whole),
  });
  const { sync, history, operationState: state } = app.status ?? {};
  return {
    ...app.status,
    sync: sync && { ...sync, comparedTo: sync.comparedTo && restored(sync.comparedTo) },
    history: history && trimHistory(app, history.map(restored)),
    operationState: state && {
      ...state,
      operation: { ...state.operation, sync: state.operation.sync && restored(state.operation.sync) },
      syncResult: state.syncResult && restored(state.syncResult),
    },
  };
}
