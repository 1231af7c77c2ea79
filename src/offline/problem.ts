import { hideUrlCredentials, InputError, messageOf } from '../messages/errors.ts';
import type { Need } from '../messages/needs.ts';
import { oneLine } from '../messages/printable.ts';
import type { FieldPath } from '../yaml/expand.ts';

export interface Problem {
  readonly severity: 'error' | 'warning';
  /** For example, `apps/web.yaml:14`. Empty if the message already includes the location. */
  readonly where: string;
  readonly message: string;
  /** The name of the object that has the problem, if known. */
  readonly name?: string;
  /** A warning for `render` and `diff`, since the output is still complete, but an error for `validate`. */
  readonly failsValidation?: boolean;
  /** A warning about how the files were read, not about their content. */
  readonly isNote?: boolean;
  /** Set if the files may be correct: what this machine lacks to check them. */
  readonly need?: Need;
  /** The `FILE:LINE` that the message points to, if it differs from `where`. */
  readonly cause?: string;
}

/** Where an object came from. */
export interface Origin {
  /** The `FILE:LINE` of a field, or of the object itself. It may parse the file again. */
  locate(path?: FieldPath): string;
}

export interface Defined<T> {
  readonly object: T;
  readonly origin: Origin;
}

type Named = Defined<{ readonly kind: string; readonly metadata: { readonly name: string } }>;

export function errorIn({ object, origin }: Named, message: string, path?: FieldPath): Problem {
  const { name } = object.metadata;
  return {
    severity: 'error',
    where: origin.locate(path),
    message: `${object.kind} ${name}: ${message}`,
    name,
  };
}

export function warningIn(subject: Named, message: string, path?: FieldPath): Problem {
  return { ...errorIn(subject, message, path), severity: 'warning' };
}

/** For an error whose message already names its file. */
export function problemOf(error: unknown): Problem {
  return { severity: 'error', where: '', message: messageOf(error) };
}

export function describeProblem({ where, message }: Problem): string {
  return hideUrlCredentials(oneLine(where === '' ? message : `${where}: ${message}`));
}

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

/** A real error in the files, as opposed to something missing on this machine. */
export function isFault(problem: Problem): boolean {
  return isError(problem) && problem.need === undefined;
}

export function uniqueProblems(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [describeProblem(problem), problem])).values()];
}

export function failOnErrors(problems: readonly Problem[]): void {
  const errors = problems.filter(isError);
  if (errors.length > 0) throw new InputError(errors.map(describeProblem).join('\nerror: '));
}
