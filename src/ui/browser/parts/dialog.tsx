import { X } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useId, useLayoutEffect, useRef } from 'react';

interface Props {
  readonly title: ReactNode;
  readonly className?: string;
  /** The URL opens this dialog, so Back already closes it. */
  readonly isInAddress?: boolean;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

function historyState(): { readonly dialog?: string; readonly isLeaving?: boolean } {
  return (history.state ?? {}) as object;
}

/** Gives an open dialog an entry in the history, so that Back closes it and stays on the page. */
function useBackToClose(id: string, isOn: boolean, onClose: () => void): void {
  const close = useEffectEvent(onClose);
  useEffect(() => {
    if (!isOn) return undefined;
    const enter = (): void => history.pushState({ dialog: id }, '');
    // Going back takes a moment, and the dialog before this one may only just have closed.
    let isWaiting = historyState().isLeaving === true;
    const onMove = (): void => {
      if (isWaiting) enter();
      else if (historyState().dialog !== id) close();
      isWaiting = false;
    };
    if (!isWaiting) enter();
    addEventListener('popstate', onMove);
    return () => {
      removeEventListener('popstate', onMove);
      if (historyState().dialog !== id) return;
      history.replaceState({ isLeaving: true }, '');
      history.back();
    };
  }, [id, isOn]);
}

/** The browser's own modal dialog, which traps the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, className, isInAddress = false, onClose, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useBackToClose(titleId, !isInAddress, onClose);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} className={className} aria-labelledby={titleId} closedby="any" onClose={onClose}>
      <header>
        <h2 id={titleId}>{title}</h2>
        <button className="icon" aria-label="Close" onClick={() => dialog.current?.close()}>
          <X />
        </button>
      </header>
      {children}
    </dialog>
  );
}
