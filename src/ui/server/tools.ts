import type { Application } from '../../model/application.ts';
import type { Installation } from '../../operate/installation.ts';
import type { ResourceChange, Runs } from '../api.ts';
import type { Operation } from '../../model/operation.ts';
import type { OperationPreview } from '../../operate/local/preview.ts';

/** The CLI's connections and functions, bound to one person's rights. */
export interface Tools {
  readonly installation: Installation;
  /** The API server's address. */
  readonly server: string;
  /** What a sync that prunes would change, rendered on this machine. */
  readonly changes: (app: Application) => Promise<ResourceChange[]>;
  /** What a request would do, by the planner and the gate that would run it. */
  readonly preview: (app: Application, request: Operation) => Promise<OperationPreview>;
  readonly runs: (app: Application) => Promise<Runs>;
}
