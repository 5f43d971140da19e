import { X } from "lucide-react";
import { type ReactElement, type ReactNode, useLayoutEffect, useRef } from "react";
import { IconButton } from "./icon-button.js";
import { panels } from "./panels.js";

interface DialogProps {
  readonly label: string;
  readonly className: string;
  readonly children: ReactNode;
}

/** Closes the open dialog now, which gives the focus back to where it was. */
export function closeDialog(): void {
  document.querySelector<HTMLDialogElement>("dialog.dialog")?.close();
  panels.update({ dialog: undefined });
}

/** A modal dialog. The browser traps the focus in it. */
export function Dialog({ label, className, children }: DialogProps): ReactElement {
  const element = useRef<HTMLDialogElement>(null);
  // A drag that selects a field's text and ends on the backdrop makes a click there too.
  const pressedBackdrop = useRef(false);
  useLayoutEffect(() => {
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>("h2[tabindex], input, textarea, select")?.focus();
  }, []);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the click is on the backdrop, and Escape does the same.
    <dialog
      ref={element}
      className={`dialog floating ${className}`}
      aria-label={label}
      onCancel={closeDialog}
      onMouseDown={({ target, currentTarget }) => {
        pressedBackdrop.current = target === currentTarget;
      }}
      onClick={({ target, currentTarget }) =>
        target === currentTarget && pressedBackdrop.current && closeDialog()
      }
    >
      {children}
    </dialog>
  );
}

/** A dialog's heading, and the button that closes it. */
export function DialogTitle({
  close = "Close",
  children,
}: {
  close?: string;
  children: ReactNode;
}): ReactElement {
  return (
    <div className="dialog-title">
      <h2 className="clipped">{children}</h2>
      <IconButton icon={X} label={close} onClick={closeDialog} />
    </div>
  );
}
