import { afterAll, vi } from 'vitest';

// The files of the project `rules` share a process.
afterAll(() => void vi.unstubAllEnvs());
