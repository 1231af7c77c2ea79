import { answerTo, openQuestion, type Question } from '../../engine/confirmation/rules/question.ts';
import { InputError } from '../../messages/errors.ts';
import type { Application } from '../../model/application.ts';
import { Annotation } from '../../model/names.ts';
import { changeApp, shownName } from '../apps.ts';
import { type Installation, whoAmI } from '../installation.ts';

export function requireQuestion(installation: Installation, app: Application): Question {
  const question = openQuestion(app);
  if (question !== undefined) return question;
  throw new InputError(`${shownName(installation, app)} has no deletion that waits for a confirmation`);
}

/** Confirms, in the user's name, exactly the deletions that `question` lists. */
export async function confirmDeletion(
  installation: Installation,
  app: Application,
  question: Question,
): Promise<void> {
  const answer = answerTo(question, await whoAmI(installation));
  await changeApp(installation, app, (current) => {
    if (requireQuestion(installation, current).id === question.id)
      return { metadata: { annotations: { [Annotation.confirmed]: answer } } };
    const name = shownName(installation, app);
    throw new InputError(
      `the pending deletions of ${name} have changed since they were shown, so nothing was confirmed`,
    );
  });
}
