import { type ReactNode, useCallback, useEffect, useState } from 'react';
import { Mark } from '../parts/status.tsx';
import { type Intent, Propose, Say } from './context.ts';
import { ActionDialog } from './dialog.tsx';

const TOAST_MS = 5000;

/** Holds the dialog that every action goes through, and the message that reports the result. */
export function Actions({ children }: { readonly children: ReactNode }): ReactNode {
  const [intent, setIntent] = useState<Intent>();
  const [done, setDone] = useState<{ readonly message: string; readonly mark?: string | undefined }>();
  const say = useCallback((message: string, mark?: string) => setDone({ message, mark }), []);
  useEffect(() => {
    const timer = setTimeout(() => setDone(undefined), TOAST_MS);
    return () => clearTimeout(timer);
  }, [done]);
  return (
    <Propose value={setIntent}>
      <Say value={say}>{children}</Say>
      {intent && <ActionDialog intent={intent} onClose={() => setIntent(undefined)} onDone={setDone} />}
      <output className="toast">
        {done && (
          <span>
            <Mark of={done.mark ?? 'Succeeded'} /> {done.message}
          </span>
        )}
      </output>
    </Propose>
  );
}
