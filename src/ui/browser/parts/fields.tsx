import { Search } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { useKeys } from './keys.ts';

interface FieldProps<Value> {
  readonly label: string;
  readonly value: Value;
  readonly onChange: (value: Value) => void;
}

/** `/` focuses the field. Escape or the down arrow leaves it. */
export function SearchField({
  label,
  value,
  onChange,
  onLeave,
}: FieldProps<string> & { readonly onLeave?: () => void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => (input.current?.focus(), input.current?.select()) });
  return (
    <label className="search">
      <Search aria-hidden />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => {
          if (!['Escape', 'ArrowDown', 'Enter'].includes(event.key)) return;
          event.preventDefault();
          event.currentTarget.blur();
          if (event.key !== 'Escape') onLeave?.();
        }}
      />
      <kbd>/</kbd>
    </label>
  );
}

export function Choice({
  label,
  value,
  onChange,
  choices,
}: FieldProps<string> & { readonly choices: readonly string[] }): ReactNode {
  return (
    <select
      aria-label={label}
      className={value && 'chosen'}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    >
      <option value="">{label}: all</option>
      {[...new Set([...choices, value])]
        .filter(Boolean)
        .sort()
        .map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
    </select>
  );
}

export function Switch({ label, value, onChange }: FieldProps<boolean>): ReactNode {
  return (
    <label className="switch">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

export function TextField({ label, value, onChange }: FieldProps<string>): ReactNode {
  return (
    <label className="text-field">
      {label}
      <input type="text" value={value} onChange={(event) => onChange(event.target.value)} />
    </label>
  );
}
