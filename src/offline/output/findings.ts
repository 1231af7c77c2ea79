import { relative } from 'node:path';
import { digestOf } from '../../formats/digest.ts';
import type { Need } from '../../messages/needs.ts';
import { checkoutRoot, resolvedPath } from '../checkout/git.ts';
import { describeProblem, type Problem } from '../problem.ts';

/** A problem as `validate` prints it. */
export interface Finding {
  readonly severity: 'error' | 'warning' | 'unchecked';
  readonly file?: string;
  readonly line?: number;
  readonly message: string;
  readonly needs?: Need;
}

export function findingOf(problem: Problem): Finding {
  const text = describeProblem(problem);
  const [, file, line, message = text] = /^(.*?):(\d+): (.*)$/.exec(text) ?? [];
  const { need, severity } = problem;
  const place = file === undefined ? {} : { file, line: Number(line) };
  return {
    severity: need === undefined ? severity : 'unchecked',
    ...place,
    message,
    ...(need && { needs: need }),
  };
}

/** The format of compilers, so that editors and CI problem matchers find the location. */
export function asLine({ severity, file, line, message }: Finding): string {
  return `${file === undefined ? '' : `${file}:${line}: `}${severity}: ${message}\n`;
}

/**
 * The finding at the line that caused it, with the file relative to the repository root, as GitHub and GitLab
 * require.
 */
function annotationOf(problem: Problem): Finding {
  const finding = findingOf({ ...problem, where: problem.cause ?? problem.where });
  const path = finding.file && resolvedPath(finding.file);
  return path ? { ...finding, file: relative(checkoutRoot(path) ?? '.', path) } : finding;
}

/** Formats problems as GitHub Actions workflow commands. */
export function forGitHub(problems: readonly Problem[]): string {
  const escaped = (text: string, special: RegExp): string => text.replaceAll(special, encodeURIComponent);
  const command = ({ severity, file, line, message }: Finding): string => {
    const place = file === undefined ? '' : ` file=${escaped(file, /[%\r\n:,]/g)},line=${line}`;
    return `::${severity === 'unchecked' ? 'notice' : severity}${place}::${escaped(message, /[%\r\n]/g)}\n`;
  };
  return problems.map(annotationOf).map(command).join('');
}

/** Formats problems as a GitLab Code Quality report. */
export function forGitLab(problems: readonly Problem[]): unknown[] {
  const severities = { error: 'major', warning: 'minor', unchecked: 'info' };
  const uses = new Map<string, number>();
  return problems.map(annotationOf).map(({ severity, file = '.', line = 1, message }) => {
    // The fingerprint omits the line number, so that it stays the same when lines above the finding move.
    const identity = digestOf([file, message]);
    uses.set(identity, (uses.get(identity) ?? 0) + 1);
    return {
      description: message,
      check_name: 'tiphys validate',
      fingerprint: digestOf([identity, uses.get(identity)]),
      severity: severities[severity],
      location: { path: file, lines: { begin: line } },
    };
  });
}
