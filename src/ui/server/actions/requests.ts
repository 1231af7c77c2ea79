import { z } from 'zod';
import { isPathSegment } from '../../../kube/paths.ts';
import { LONGEST_REASON } from '../../../model/signed.ts';

const NOT_A_NAME = 'must be a Kubernetes name, which has no "/" or "%" and is not "." or ".."';
const name = z.string().max(1000).refine(isPathSegment, NOT_A_NAME);
const nameOrEmpty = z
  .string()
  .max(1000)
  .refine((text) => text === '' || isPathSegment(text), NOT_A_NAME);

export const keySchema = z.object({
  group: nameOrEmpty,
  kind: name,
  namespace: nameOrEmpty,
  name,
});

/** With the `basis` of its preview, a request is carried out. Without, it is previewed. */
const request = z.strictObject({ basis: z.string().optional() });
const reason = z.string().trim().max(LONGEST_REASON).optional();
const flag = z.boolean().optional();

export const appRequestSchema = z.discriminatedUnion('action', [
  request.extend({ action: z.literal('refresh'), hard: flag }),
  request.extend({ action: z.literal('sync'), prune: flag, breakGlass: flag, reason }),
  request.extend({ action: z.literal('hold'), duration: z.string().optional(), reason }),
  request.extend({ action: z.literal('unhold') }),
  request.extend({ action: z.literal('rollback'), id: z.int().optional(), prune: flag }),
  request.extend({ action: z.literal('terminate') }),
  request.extend({ action: z.literal('confirm-deletion') }),
  request.extend({ action: z.literal('restart'), resource: keySchema }),
]);

export const rolloutRequestSchema = request.extend({
  action: z.enum(['pause', 'resume', 'approve', 'withdraw', 'abort', 'undo']),
  reason,
  step: z.int().optional(),
});

export type AppRequest = z.infer<typeof appRequestSchema>;
export type RolloutRequest = z.infer<typeof rolloutRequestSchema>;
