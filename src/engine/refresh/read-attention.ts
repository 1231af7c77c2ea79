import { projectNameOf } from '../../model/names.ts';
import type { NamespacedName } from '../../model/object.ts';
import { findApp } from '../../state/applications.ts';
import type { Problem } from '../../state/conditions.ts';
import type { StepContext } from '../context.ts';
import { attentionOf } from './rules/attention.ts';

export async function readAttention(
  context: StepContext,
  target: NamespacedName,
): Promise<{ readonly problem?: Problem; readonly project?: string }> {
  const app = await findApp(context, target);
  return app ? { problem: attentionOf(app, Date.now()), project: projectNameOf(app.spec) } : {};
}
