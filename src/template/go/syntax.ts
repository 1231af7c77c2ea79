import type { TemplateFunction } from './signature.ts';
import type { Value } from './values.ts';

export type Term =
  | { readonly type: 'constant'; readonly value: Value }
  | { readonly type: 'dot' }
  | { readonly type: 'variable'; readonly name: string }
  | { readonly type: 'function'; readonly name: string; readonly target: TemplateFunction }
  | { readonly type: 'group'; readonly pipeline: Pipeline };

/** A term and the fields that follow it: `$cluster.metadata.labels`. */
export interface Operand {
  readonly term: Term;
  readonly fields: readonly string[];
  readonly at: number;
}

export interface Command {
  readonly head: Operand;
  readonly args: readonly Operand[];
}

export interface Pipeline {
  readonly variables: readonly string[];
  /** True for `=`, false for `:=`. */
  readonly assigns: boolean;
  readonly commands: readonly Command[];
}

export interface Branch {
  readonly type: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: readonly Node[];
  readonly otherwise: readonly Node[];
}

export type Node =
  | Branch
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'action'; readonly pipeline: Pipeline }
  | { readonly type: 'template'; readonly name: string; readonly pipeline?: Pipeline; readonly at: number }
  | { readonly type: 'break' | 'continue' };

export interface Program {
  readonly body: readonly Node[];
  readonly definitions: ReadonlyMap<string, readonly Node[]>;
}
