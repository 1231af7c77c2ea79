import { useSearchParams } from 'wouter';

function withValues(name: string, values: readonly string[]): URLSearchParams {
  const next = new URLSearchParams(location.search);
  next.delete(name);
  for (const value of values) if (value !== '') next.append(name, value);
  return next;
}

/** A list that is stored in the URL's query, so that a link or a reload keeps it. */
export function useParameters(name: string): readonly [string[], (values: readonly string[]) => void] {
  const [parameters, setParameters] = useSearchParams();
  return [parameters.getAll(name), (values) => setParameters(withValues(name, values), { replace: true })];
}

/** The same for one value. Empty means absent. */
export function useParameter(name: string): readonly [string, (value: string) => void] {
  const [[value = ''], set] = useParameters(name);
  return [value, (next) => set([next])];
}

/** A value that opens a panel. Opening adds an entry to the history, so that Back closes it. */
export function usePanelParameter(name: string): readonly [string, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  const set = (value: string): void => {
    if (value !== '') setParameters(withValues(name, [value]), { state: name });
    else if (history.state === name) history.back();
    else if (parameters.has(name)) setParameters(withValues(name, []), { replace: true });
  };
  return [parameters.get(name) ?? '', set];
}

export function toggled(values: readonly string[], value: string): string[] {
  return values.includes(value) ? values.filter((other) => other !== value) : [...values, value];
}
