import type { Application } from '../../model/application.ts';
import { headlineOf } from './headline.ts';

/** The headline of `tiphys app why`, for use in a notification. */
export function explain(app: Application): string {
  return headlineOf({ app, nowMs: Date.now() }).sentence;
}
