import type { Generator } from '../model/applicationset.ts';

const DEFAULT_SECONDS = {
  git: 180,
  clusterDecisionResource: 180,
  plugin: 1800,
  pullRequest: 1800,
  scmProvider: 1800,
};

function intervalsOf(generator: Generator, depth: number): number[] {
  const own = Object.entries(DEFAULT_SECONDS).flatMap(([kind, seconds]) => {
    const config = generator[kind as keyof typeof DEFAULT_SECONDS];
    return config === undefined ? [] : [config.requeueAfterSeconds ?? seconds];
  });
  const children =
    depth < 2 ? [generator.matrix, generator.merge].flatMap((inner) => inner?.generators ?? []) : [];
  return [...own, ...children.flatMap((child) => intervalsOf(child, depth + 1))];
}

/** The shortest interval that a generator asks for. One of 0 asks for none. */
export function requeueAfterMs(generators: readonly Generator[]): number | undefined {
  const seconds = generators.flatMap((generator) => intervalsOf(generator, 0)).filter((value) => value > 0);
  return seconds.length === 0 ? undefined : Math.min(...seconds) * 1000;
}
