import type { Generator } from '../model/applicationset.ts';

const SERVICE_SECONDS = 1800;

function intervalsOf(generator: Generator, usualSeconds: number, depth: number): number[] {
  const defaults = {
    git: usualSeconds,
    clusterDecisionResource: usualSeconds,
    plugin: SERVICE_SECONDS,
    pullRequest: SERVICE_SECONDS,
    scmProvider: SERVICE_SECONDS,
  };
  const own = Object.entries(defaults).flatMap(([kind, seconds]) => {
    const config = generator[kind as keyof typeof defaults];
    return config === undefined ? [] : [config.requeueAfterSeconds ?? seconds];
  });
  const children =
    depth < 2 ? [generator.matrix, generator.merge].flatMap((inner) => inner?.generators ?? []) : [];
  return [...own, ...children.flatMap((child) => intervalsOf(child, usualSeconds, depth + 1))];
}

/** The shortest polling interval among the generators. An interval of 0 turns polling off for its generator. */
export function requeueAfterMs(generators: readonly Generator[], usualMs = 180_000): number | undefined {
  const seconds = generators
    .flatMap((generator) => intervalsOf(generator, usualMs / 1000, 0))
    .filter((value) => value > 0);
  return seconds.length === 0 ? undefined : Math.min(...seconds) * 1000;
}
