// Applications. A commit passes through the first three workflows in order: `refreshRepository` finds the
// apps that it affects, `refreshApplication` compares each with its cluster, and `syncApplication` applies
// the change. docs/architecture.md follows a commit step by step.
//
// The workflows are built from three helpers: `step` (steps.ts) runs a function of src/engine as an activity,
// `collectWakes` (wakes.ts) receives the "reconcile again" signal, and `createPauses` (pauses.ts) waits
// before a retry.
export { refreshRepository } from './refresh-repository.ts';
export { refreshApplication } from './refresh.ts';
export { syncApplication } from './sync.ts';
export { finalizeApplication } from './finalize.ts';
export { flagApplication } from './flag.ts';
export { finalizeProject } from './finalize-project.ts';

// ApplicationSets.
export { reconcileApplicationSet } from './reconcile-application-set.ts';
export { rollOutApplicationSet } from './roll-out-application-set.ts';

// Notifications.
export { deliverNotifications } from './deliver-notifications.ts';
