import { LRUCache } from 'lru-cache';
import { Job } from '../workspace/job.ts';
import { LIMITS } from '../workspace/limits.ts';
import type { Caller } from '../workspace/types.ts';
import { Workspace } from '../workspace/workspace.ts';
import { newBudget } from '../yaml/budget.ts';
import type { ChartIndex } from './remote/chart-index.ts';
import type { RendererOptions, RenderRequest } from './types.ts';

export type RenderCaller = Caller & Pick<RenderRequest, 'refetchCharts'>;

/** A workspace with the in-memory caches that only rendering uses. */
export class RenderWorkspace extends Workspace<RendererOptions> {
  /** The error for each request that hit an oversized document, by the request's digest. See `renderUnlessRefused`. */
  readonly refusals = new LRUCache<string, string>({ max: 1000 });
  /** The last index downloaded from each chart repository, so that the next request can be conditional. */
  readonly indexes = new LRUCache<string, ChartIndex>({
    maxSize: LIMITS.keptIndexBytes,
    sizeCalculation: ({ text }) => text.length + 1,
  });
}

/** A job that also collects facts about the rendering that it makes. */
export class RenderJob extends Job<RenderWorkspace, RenderCaller> {
  /**
   * Set once the rendering has used something that the request does not fix: random values, the time, or a URL's
   * content.
   */
  varies = false;
  callsLookup = false;
  hasPulledChart = false;
  /** How much more YAML and JSON this rendering may read, counted after aliases are expanded. */
  readonly budget = newBudget();
}
