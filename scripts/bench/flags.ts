/** Those of `all` that a flag lists, with commas between them. Without the flag, all. */
export function chosenBy<Name extends string>(
  flag: string,
  value: string | undefined,
  all: readonly Name[],
): Name[] {
  const asked = value?.split(',') ?? all;
  const unknown = asked.find((name) => !all.some((known) => known === name));
  if (unknown !== undefined) throw new Error(`--${flag} takes some of ${all.join(', ')}, not "${unknown}"`);
  return all.filter((name) => asked.includes(name));
}

/** `--scale 0.1` makes every fleet a tenth of its size, for a quick try. */
export function scaledBy(value = '1'): (count: number) => number {
  if (!(Number(value) > 0)) throw new Error(`--scale takes a number above 0, not "${value}"`);
  return (count) => Math.ceil(count * Number(value));
}
