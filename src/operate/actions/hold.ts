import { timestamp } from '../../formats/duration.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { signedText } from '../../model/signed.ts';
import { changeApp } from '../apps.ts';
import { type Installation, signerOf } from '../installation.ts';

async function writeHold(
  installation: Installation,
  app: Application,
  untilMs: number,
  reason: string,
): Promise<Application> {
  const { by } = await signerOf(installation);
  const text = signedText({ by, groups: [], subject: timestamp(untilMs), reason });
  return changeApp(installation, app, () => ({ metadata: { annotations: { [Annotation.hold]: text } } }));
}

/** Times are stored in whole seconds, so the end is rounded up. */
export function holdApp(
  installation: Installation,
  app: Application,
  forMs: number,
  reason: string,
): Promise<Application> {
  return writeHold(installation, app, Date.now() + forMs + 999, reason);
}

/**
 * Ends a hold by writing an expired one, so that the audit trail records who ended it. A worker then removes the
 * annotation.
 */
export function unholdApp(installation: Installation, app: Application): Promise<Application> {
  return writeHold(installation, app, 0, '');
}
