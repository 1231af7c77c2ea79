import type { ApplyRequest } from '../../apply/types.ts';
import type { Application } from '../../model/application.ts';
import { keyOf } from '../../model/object.ts';
import { confirmedIn } from '../confirmation/rules/answer.ts';
import { effectOn } from './rules/effects.ts';
import { notShown } from './rules/shown.ts';

/** Makes a recreate that the preview did not list wait for a confirmation. The need for one can arise during a sync. */
export function askingIfNotShown(app: Application, request: ApplyRequest): ApplyRequest {
  return {
    ...request,
    async objectionToRecreate(live) {
      const operation = app.status?.operationState?.operation ?? {};
      const isNew = notShown(operation, [effectOn(keyOf(live), 'recreate')]).length > 0;
      const asks = isNew && !confirmedIn(app, Date.now())(live);
      const own = asks ? 'it must be deleted and recreated, which the preview did not show' : undefined;
      return (await request.objectionToRecreate?.(live)) ?? own;
    },
  };
}
