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
  /** What was said of a document that is too large, by the digest of the request. */
  readonly refusals = new LRUCache<string, string>({ max: 1000 });
  /** The last index of each chart repository, so that its server can answer "not modified". */
  readonly indexes = new LRUCache<string, ChartIndex>({
    maxSize: LIMITS.keptIndexBytes,
    sizeCalculation: ({ text }) => text.length + 1,
  });
}

/** A job that also collects facts about the rendering that it makes. */
export class RenderJob extends Job<RenderWorkspace, RenderCaller> {
  /** Set once it has used something that its request does not fix: chance, the time, or a file with no revision. */
  varies = false;
  callsLookup = false;
  hasPulledChart = false;
  /** What all the YAML and JSON that it reads may still expand to. */
  readonly budget = newBudget();
}
