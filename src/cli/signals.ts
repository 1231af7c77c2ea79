/**
 * Resolves on the first stop signal. The listeners are never removed, because under npm one Ctrl-C arrives
 * twice.
 */
export function interrupted(): Promise<void> {
  return new Promise((done) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => done());
  });
}
