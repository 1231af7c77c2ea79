export { refreshApplication } from './refresh.ts';

// ApplicationSets.
