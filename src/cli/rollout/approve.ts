import { releaseName } from '../../engine/rollout/rules/release.ts';
import { approvalSubject, approve } from '../../engine/rollout/rules/approval-requests.ts';
import { type Asked } from '../../engine/rollout/rules/requests.ts';
import type { ApplicationSet } from '../../model/applicationset.ts';
import { confirm } from '../../operate/terminal/confirm.ts';
import { drawCommits } from '../../operate/rollout/draw.ts';
import type { Installation } from '../../operate/installation.ts';
import { previewOperation } from '../../operate/local/preview.ts';
import { previewRelease } from '../../operate/rollout/release-preview.ts';
import { note } from '../../operate/terminal/text.ts';
import type { LiveFlags } from '../live-application.ts';
import { ownEngine, printEffects } from '../live-preview.ts';

export interface ApproveFlags extends LiveFlags {
  readonly dryRun?: boolean;
  readonly diff?: boolean;
  readonly yes?: boolean;
}

/**
 * Shows what an approval would deploy and, on a terminal, asks for confirmation. Returns the request, bound to
 * the release that was shown.
 */
export async function agreeToRelease(
  installation: Installation,
  set: ApplicationSet,
  asked: Asked,
  flags: ApproveFlags,
): Promise<Asked> {
  const { step, release } = approvalSubject(set, asked);
  // Throws now if the approval would be refused, before the slow diff.
  if (!flags.dryRun) approve(set, asked);
  for (const line of drawCommits(`Commits of ${releaseName(release)}:`, release.changes)) note(line);
  if (flags.diff !== false) {
    const engine = ownEngine(flags);
    const { apps, deleted, notes } = await previewRelease(
      installation,
      set,
      { step, release },
      (app, request) => previewOperation(engine, app, request),
    );
    for (const { name, effects, handEdits } of apps) {
      note(
        `${name}: ${effects.some(({ verb }) => verb !== 'keep') ? 'the sync would do this' : 'nothing would change'}`,
      );
      printEffects(name, effects);
      if (handEdits.length > 0) note(`${name}: the sync would remove these hand edits`);
      printEffects(name, handEdits);
    }
    for (const line of [...deleted.map((name) => `delete   Application ${name}`), ...notes]) note(line);
  }
  if (process.stdin.isTTY && !flags.yes && !flags.dryRun)
    await confirm(`Approve step ${step} for ${releaseName(release)}?`);
  return { ...asked, step, run: release.run };
}
