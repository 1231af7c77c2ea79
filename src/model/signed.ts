/**
 * The value of an annotation by which a named user requests something. It is no cryptographic signature: the
 * first line is the Kubernetes user name and the second the groups, and the syncer role's admission policy
 * checks both against the API request.
 */
export interface Signed {
  readonly by: string;
  readonly groups: readonly string[];
  /** What is requested, such as the end time of a hold or the release to undo. */
  readonly subject: string;
  readonly reason: string;
}

export const LONGEST_REASON = 500;
const LONGEST_NAME = 256;

export function signedText({ by, groups, subject, reason }: Signed): string {
  return [by, groups.join(), subject, reason].join('\n');
}

export function parseSigned(text: string): Signed {
  const [by = '', groups = '', subject = '', ...reason] = text.split('\n');
  return {
    by: by.slice(0, LONGEST_NAME),
    groups: groups.split(',').filter(Boolean),
    subject,
    reason: reason.join(' ').trim().slice(0, LONGEST_REASON),
  };
}
