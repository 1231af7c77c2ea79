export { refreshApplication } from './refresh.ts';
export { syncApplication } from './sync.ts';
export { finalizeApplication } from './finalize.ts';

// ApplicationSets.
