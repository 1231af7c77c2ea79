import { STATUS_CODES } from 'node:http';
import { fieldAt, textAt } from '../formats/fields.ts';
import type { Confidential } from '../messages/hide-values.ts';
import { KubeError } from './errors.ts';
import { redact } from './redact.ts';

const MOST_CAUSES = 20;

/** Builds the error for a `Status` object. Any other body, such as a proxy's error page, is left out of the message. */
export function errorOfStatus(
  code: number,
  status: unknown,
  context: { readonly retryAfter?: string; readonly confidential?: Confidential } = {},
): KubeError {
  const causes = fieldAt(status, 'details', 'causes');
  const name = textAt(status, 'details', 'name');
  const seconds = Number(context.retryAfter ?? fieldAt(status, 'details', 'retryAfterSeconds'));
  return new KubeError({
    status: code,
    reason: textAt(status, 'reason'),
    message:
      redact(textAt(status, 'message'), context.confidential) ||
      `the API server answered ${code} ${STATUS_CODES[code] ?? ''}`.trim(),
    causes: (Array.isArray(causes) ? causes.slice(0, MOST_CAUSES) : []).map((cause: unknown) => ({
      reason: textAt(cause, 'reason'),
      field: textAt(cause, 'field'),
      message: redact(textAt(cause, 'message'), context.confidential),
    })),
    subject: name === '' ? undefined : { kind: textAt(status, 'details', 'kind'), name },
    retryAfterMs: seconds >= 0 ? seconds * 1000 : undefined,
  });
}
