/** The vocabulary of the health rules in `operators/`. A sign is a test on an object, such as "Ready is True". */
export type Value = string | number | boolean | RegExp;

export type Sign =
  | { readonly condition: string; readonly status: string; readonly reasons: readonly Value[] }
  | { readonly field: string; readonly values: readonly Value[] }
  | { readonly count: string; readonly reaches: string }
  | { readonly all: readonly Sign[] }
  | { readonly any: readonly Sign[] }
  | { readonly not: Sign };

/**
 * A declarative health rule for one kind. The lists are tried in this order. If none matches, the object is
 * Progressing.
 */
export interface Description {
  /** Any of these: Suspended. */
  readonly suspended?: readonly Sign[];
  /** Any of these: Progressing, even if the status still reports an earlier failure. */
  readonly busy?: readonly Sign[];
  /** Any of these: Degraded, which fails a sync. */
  readonly degraded?: readonly Sign[];
  /** Any of these: Missing. The external resource that the object represents does not exist. */
  readonly missing?: readonly Sign[];
  /** Any of these: Unknown. The operator itself cannot tell. */
  readonly unknown?: readonly Sign[];
  /**
   * Any of these: Progressing at first, since it is normal at start-up, and Degraded after 10 minutes without change.
   */
  readonly struggling?: readonly Sign[];
  /** Any of these: Progressing, even if `healthy` matches too. */
  readonly progressing?: readonly Sign[];
  /** All of these: Healthy. */
  readonly healthy: readonly Sign[];
  /** The path of the operator's message field. The default is `status.message`. */
  readonly message?: string;
  /** The path of the conditions. The default is `status.conditions`. */
  readonly conditions?: string;
  /** The path of the observed generation, by default `status.observedGeneration`. False if none is kept up to date. */
  readonly generation?: string | false;
}

const condition =
  (status: string) =>
  (type: string, ...reasons: readonly Value[]): Sign => ({ condition: type, status, reasons });

/** A condition has this status, and one of the reasons if any are given. The type `*` is any condition. */
export const isTrue = condition('True');
export const isFalse = condition('False');
export const isUnknown = condition('Unknown');

/** A field has one of the values or, if none are given, is not empty. `*` in a path is any item or key. */
export function field(path: string, ...values: readonly Value[]): Sign {
  return { field: path, values };
}

/** Matches if one numeric field is at least another. An absent field counts as zero. */
export function reaches(count: string, wanted: string): Sign {
  return { count, reaches: wanted };
}

export function all(...signs: readonly Sign[]): Sign {
  return { all: signs };
}

export function any(...signs: readonly Sign[]): Sign {
  return { any: signs };
}

export function not(sign: Sign): Sign {
  return { not: sign };
}
